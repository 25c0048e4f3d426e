// Package crlf finds the script whose Windows line endings made a command fail.
// The shell's own words for that, such as "not found", point elsewhere.
package crlf

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Fix is the advice for such a script. It also covers a script that core.autocrlf converted.
const Fix = "save it with LF; to keep git from converting it, add a line such as `*.sh text eol=lf` to .gitattributes"

var (
	word        = lazy.Regexp("[^\\s'\"`;&|()<>=:]+")
	quoted      = lazy.Regexp(`'[^']+'|"[^"]+"`)
	errorPrefix = lazy.Regexp(`(?m)^(?:\S+: (?:(?:line )?\d+: )?)?[^\s:]+: `)
	shellScript = lazy.Regexp(`^#!.*\b(ba|da|k|z)?sh\b`)
)

// Cause names a script with CRLF that a failed command ran in dir, or returns "".
func Cause(dir, command, output string, exitCode int) string {
	notStarted := exitCode == 126 || exitCode == 127 || strings.Contains(output, "] Error 127")
	if !notStarted {
		// A name in the output then counts only at the start of a line, where a shell puts it.
		output = strings.Join(errorPrefix.FindAllString(output, -1), " ")
	}
	candidates := slices.Concat(quoted.FindAllString(command, -1), word.FindAllString(command+" "+output, -1))
	for _, name := range candidates {
		name = strings.Trim(name, `'"`)
		first := firstLine(dir, name)
		isShell := strings.HasSuffix(name, ".sh") || shellScript.MatchString(first)
		// Other languages take CRLF, except in the line that the kernel reads.
		if strings.HasSuffix(first, "\r") && (isShell || notStarted && strings.HasPrefix(first, "#!")) {
			return text.Line(name, 200) + " has Windows (CRLF) line endings"
		}
	}
	return ""
}

// firstLine returns "" for anything but a regular file.
func firstLine(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 1<<10))
	line, _, _ := strings.Cut(string(start), "\n")
	return line
}
