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
func (r *Report) Write(out io.Writer, format Format) error {
	switch format {
	case JSON:
		return json.NewEncoder(out).Encode(r)
	case Markdown:
		return markdown.Must(markdown.New("report.md").Funcs(helpers).ParseFS(templates, "templates/report.md")).Execute(out, r)
	default:
		return page{Report: r}.write(out)
	}
}

// A page is a report for a browser. Only one that is served has a script.
type page struct {
	*Report
	IsLive bool
}

func (p page) write(out io.Writer) error {
	return html.Must(html.New("page.html").Funcs(helpers).ParseFS(templates, "templates/*.html", "templates/*.css")).Execute(out, p)
}

// Policy lets the page load nothing, and run nothing of another's.
func (p page) Policy() string {
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
	if p.IsLive {
		policy += "; script-src 'self'; connect-src 'self'"
	}
	return policy
}

var helpers = markdown.FuncMap{
	"text": visible, "code": code, "fence": fence, "count": text.Count, "dollars": text.Dollars, "took": text.Duration, "short": git.Short,
	"chart": (*Report).chart, "costs": (*Report).costs, "graph": (*Report).graph,
	"base": filepath.Base, "clip": clip, "diff": diffLines, "picture": picture,
	"cell":  func(s string) string { return strings.ReplaceAll(code(s), "|", `\|`) },
	"ticks": func(s string) []string { return strings.Split(s, "`") },
	"odd":   func(i int) bool { return i%2 == 1 },
	"date":  func(t time.Time) string { return t.Local().Format("Mon 2 Jan 2006, 15:04 MST") },
	"clock": func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
}

// reordering matches the characters by which code can be made to read as other code.
var reordering = lazy.Regexp(`[\x{202A}-\x{202E}\x{2066}-\x{2069}]`)

func visible(s string) string {
	return reordering.ReplaceAllStringFunc(text.Clean(s), func(mark string) string { return fmt.Sprintf("<%U>", []rune(mark)[0]) })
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
	return html.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png)) //nolint:gosec // base64 has no markup
}

// A stretch is lines of a diff that look alike.
type stretch struct{ Class, Text string }

func diffLines(diff string) (stretches []stretch) {
	var lines strings.Builder
	class, inHunk := "", false
	for line := range strings.Lines(visible(diff) + "\x00") {
		next := map[byte]string{'+': "add", '-': "del", '@': "hunk", 0: "end"}[line[0]]
		switch isFile := strings.HasPrefix(line, "diff "); {
		case isFile:
			next, inHunk = "file", false
		case next == "hunk":
			inHunk = true
		case !inHunk && next != "end":
			next = "meta"
		}
		if next != class && lines.Len() > 0 {
			stretches = append(stretches, stretch{class, lines.String()})
			lines.Reset()
		}
		class = next
		lines.WriteString(line)
	}
	return stretches
}
