package report

import (
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	html "html/template"
	"io"
	"path/filepath"
	"strings"
	markdown "text/template"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

//go:embed templates
var templates embed.FS

// A Format is a way to write a report. Its name is its file's extension.
type Format string

// The formats.
const (
	HTML     Format = "html"
	Markdown Format = "md"
	JSON     Format = "json"
)

// Write renders the report.
func (d *Document) Write(out io.Writer, format Format) error {
	switch format {
	case JSON:
		return json.NewEncoder(out).Encode(d)
	case Markdown:
		t := markdown.New("report.md").Funcs(templateFuncs)
		return markdown.Must(t.ParseFS(templates, "templates/report.md")).Execute(out, d)
	default:
		return page{Document: d}.write(out)
	}
}

// A page is a report for a browser. Only one that is served has a script.
type page struct {
	*Document
	IsLive bool
}

func (p page) write(out io.Writer) error {
	t := html.New("page.html").Funcs(templateFuncs)
	return html.Must(t.ParseFS(templates, "templates/*.html", "templates/*.css")).Execute(out, p)
}

// Policy returns the page's Content-Security-Policy, under which it loads nothing and runs only live.js.
func (p page) Policy() string {
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
	if p.IsLive {
		policy += "; script-src 'self'; connect-src 'self'"
	}
	return policy
}

// templateFuncs are the functions that the templates call.
var templateFuncs = markdown.FuncMap{
	"text":    visible,
	"code":    code,
	"fence":   fence,
	"count":   text.Count,
	"dollars": text.Dollars,
	"took":    text.Duration,
	"short":   git.Short,
	"chart":   (*Document).chart,
	"costs":   (*Document).costs,
	"graph":   (*Document).graph,
	"base":    filepath.Base,
	"clip":    clip,
	"diff":    diffBlocks,
	"picture": picture,
	"cell":    func(s string) string { return strings.ReplaceAll(code(s), "|", `\|`) },
	"ticks":   func(s string) []string { return strings.Split(s, "`") },
	"odd":     func(i int) bool { return i%2 == 1 },
	"date":    func(t time.Time) string { return t.Local().Format("Mon 2 Jan 2006, 15:04 MST") },
	"clock":   func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
}

// reordering matches Unicode's bidirectional controls, with which code can be made to look like other code.
var reordering = lazy.Regexp(`[\x{202A}-\x{202E}\x{2066}-\x{2069}]`)

// visible removes control characters from a text, and spells out the bidirectional controls.
func visible(s string) string {
	return reordering.ReplaceAllStringFunc(text.Clean(s), func(mark string) string {
		return fmt.Sprintf("<%U>", []rune(mark)[0])
	})
}

func code(s string) string { return text.Code(visible(s)) }

func clip(limit int, s string) string {
	if runes := []rune(visible(s)); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return visible(s)
}

// fence makes a Markdown block that nothing in s can close.
func fence(language, s string) string {
	marks := "```"
	for strings.Contains(s, marks) {
		marks += marks
	}
	return marks + language + "\n" + strings.TrimRight(visible(s), "\n") + "\n" + marks
}

func picture(png []byte) html.URL {
	encoded := base64.StdEncoding.EncodeToString(png)
	return html.URL("data:image/png;base64," + encoded) //nolint:gosec // base64 has no markup
}

// A diffBlock is a series of lines in a diff that have the same CSS class.
type diffBlock struct{ Class, Text string }

// diffBlocks splits a diff into blocks for colouring.
func diffBlocks(diff string) []diffBlock {
	var blocks []diffBlock
	var lines strings.Builder
	class := ""
	inHunk := false
	// The NUL, which visible has removed from the diff itself, starts a last line that ends the last block.
	for line := range strings.Lines(visible(diff) + "\x00") {
		next := ""
		switch {
		case line[0] == 0:
			next = "end"
		case strings.HasPrefix(line, "diff "):
			next = "file"
			inHunk = false
		case line[0] == '@':
			next = "hunk"
			inHunk = true
		case !inHunk:
			next = "meta"
		case line[0] == '+':
			next = "add"
		case line[0] == '-':
			next = "del"
		}
		if next != class && lines.Len() > 0 {
			blocks = append(blocks, diffBlock{Class: class, Text: lines.String()})
			lines.Reset()
		}
		class = next
		lines.WriteString(line)
	}
	return blocks
}
