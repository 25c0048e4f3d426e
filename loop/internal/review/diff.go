package review

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// These limits, in bytes, keep a diff to some 30,000 tokens.
const (
	maxDiff          = 120 << 10
	maxFileDiff      = 40 << 10
	maxGeneratedDiff = 2 << 10
	// maxCutListed is how many of the files that were cut are named.
	maxCutListed = 200
)

const fileHeading = "diff --git "

// generated matches the name of a file that a tool writes. A test's snapshots are not among them, since rewriting one
// can hide a regression.
var generated = lazy.Regexp(`(\.lock|-lock\.(json|yaml)|shrinkwrap\.json|go\.sum|\.min\.(js|css)|\.map|\.pb\.go|` +
	`_pb2\.py)"?$|(^|/)(vendor|node_modules|dist)/`)

// A Diff is as much of a patch as fits a prompt.
type Diff struct {
	Text string
	// Cut names the first files of which Text lacks some or all. CutCount counts them all.
	Cut      []string
	CutCount int
}

// A filePatch is the start of one file's part of a patch.
type filePatch struct {
	name  string
	text  []byte
	limit int
	isCut bool
}

// ReadDiff shortens a patch of any size. Generated files come last, and get little room.
func ReadDiff(patch io.Reader) (Diff, error) {
	files, err := splitPatch(patch)
	if err != nil {
		return Diff{}, err
	}
	slices.SortStableFunc(files, func(a, b filePatch) int { return b.limit - a.limit })
	var diff Diff
	var shown strings.Builder
	for _, file := range files {
		fits := shown.Len()+len(file.text) <= maxDiff
		if fits {
			shown.Write(file.text)
		}
		if fits && file.isCut {
			shown.WriteString("\n[the rest of this file's diff is cut]\n")
		}
		if !fits || file.isCut {
			diff.Cut = append(diff.Cut, file.name)
		}
	}
	diff.Text = strings.TrimSuffix(text.Clean(shown.String()), "\n")
	diff.CutCount = len(diff.Cut)
	diff.Cut = diff.Cut[:min(len(diff.Cut), maxCutListed)]
	return diff, nil
}

// splitPatch keeps no more of each file's part than may be shown.
func splitPatch(patch io.Reader) (files []filePatch, err error) {
	lines := bufio.NewReader(patch)
	isLineStart := true
	for {
		piece, err := lines.ReadSlice('\n') // a line, or a piece of a long one
		if isLineStart && bytes.HasPrefix(piece, []byte(fileHeading)) {
			files = append(files, newFilePatch(string(piece)))
		}
		if len(files) > 0 {
			files[len(files)-1].add(piece)
		}
		isLineStart = err == nil
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

// newFilePatch takes a heading such as "diff --git a/old b/new".
func newFilePatch(heading string) filePatch {
	name := strings.TrimPrefix(heading, fileHeading)
	if _, newName, found := strings.Cut(name, " b/"); found {
		name = newName
	}
	file := filePatch{name: text.Line(name, 300), limit: maxFileDiff}
	if generated.MatchString(file.name) {
		file.limit = maxGeneratedDiff
	}
	return file
}

func (f *filePatch) add(piece []byte) {
	f.isCut = f.isCut || len(f.text)+len(piece) > f.limit
	if !f.isCut {
		f.text = append(f.text, piece...)
	}
}
