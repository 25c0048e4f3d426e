package roster

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/doc"
	"go/parser"
	"go/scanner"
	gotoken "go/token"
	"io"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	goIgnores = lazy.Regexp(`(^|/)([_.]|testdata/|vendor/)`)
	goTest    = lazy.Regexp(`^(Test|Fuzz|Example)($|\P{Ll})`)
)

func goCollects(name string) bool {
	return strings.HasSuffix(name, "_test.go") && !goIgnores.MatchString(name)
}

func (f *file) readGo(src string) {
	// For a broken file, the parser still returns the part that it could read.
	parsed, _ := parser.ParseFile(gotoken.NewFileSet(), "", src, parser.ParseComments|parser.SkipObjectResolution)
	lex := func(n ast.Node) tokens {
		end := min(int(n.End()-parsed.FileStart), len(src))
		return lexGo(src[min(int(n.Pos()-parsed.FileStart), max(end, 0)):max(end, 0)])
	}
	m := goConstraint(f.name, src)
	for _, decl := range parsed.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if value, ok := spec.(*ast.ValueSpec); ok && value.Names[0].Name != "_" {
					f.define(value.Names[0].Name, lex(value))
				} else if ok && strings.HasSuffix(lex(value).at(2).text, "Describe") && len(f.tests) == 0 { // Ginkgo
					f.add("", entry{marks: m, body: lexGo(src), foreign: true})
				}
			}
		case *ast.FuncDecl:
			if decl.Body != nil {
				f.goFunction(parsed, decl, lex(decl.Body).at(0).kids, m)
			}
		}
	}
}

func (f *file) goFunction(parsed *ast.File, decl *ast.FuncDecl, body tokens, m marks) {
	name, params := decl.Name.Name, decl.Type.Params.List
	switch {
	case name == "TestMain" && len(params) == 1 && decl.Recv == nil:
		f.silences = len(params[0].Names) == 0 || dropsResult(body, params[0].Names[0].Name)
	case !goTest.MatchString(name) || decl.Type.Results != nil:
		f.define(name, body)
	case strings.HasPrefix(name, "Example"):
		// One without an output comment is compiled and not run.
		examples := doc.Examples(&ast.File{Name: parsed.Name, Decls: []ast.Decl{decl}, Comments: parsed.Comments})
		if len(examples) == 0 || examples[0].Output == "" && !examples[0].EmptyOutput {
			m = m.and(marks{off: emptied})
		} else {
			body = append(body, token{kind: literal, text: `"` + examples[0].Output})
		}
		f.add(name, entry{marks: m, body: body})
	default:
		f.goTest(name, "", body, m)
	}
}

func (f *file) goTest(name, suite string, body tokens, m marks) *entry {
	e := f.add(name, entry{marks: m, suite: suite})
	first := len(f.tests)
	if returnsEarly(body) {
		e.marks = e.and(skipsIn(body)).and(marks{off: cutShort})
	}
	e.body = f.goSubtests(e, body)
	inherited := e.and(skipsIn(e.body))
	for _, sub := range f.tests[first:] {
		sub.marks = sub.and(inherited)
	}
	return e
}

// goSubtests reads the calls of Run that have a literal name, and returns the
// tokens without them.
func (f *file) goSubtests(parent *entry, ts tokens) tokens {
	var rest tokens
	for i := 0; i < len(ts); i++ {
		t, args := ts[i], ts.at(i+3).kids
		if ts.after(i).starts(".", "Run", "(") && args.at(0).isString() && args.after(0).starts(",", "func") {
			name := strings.ReplaceAll(args[0].text[1:], " ", "_") // as go test prints it
			body := args.at(args.index("{")).kids
			parent.subtests = append(parent.subtests, f.goTest(name, parent.suite+parent.Name+"/", body, marks{}))
			i += 3
			continue
		}
		t.kids = f.goSubtests(parent, t.kids)
		rest = append(rest, t)
	}
	return rest
}

// dropsResult reports whether a TestMain can succeed although a test fails.
// Just returning is fine: the program then exits with what m.Run returned.
func dropsResult(body tokens, m string) bool {
	ran := false
	for _, s := range body.statements() {
		if strings.TrimPrefix(s.String(), "defer") == "os.Exit(0)" || s.starts("return") && !ran {
			return true
		}
		if c := analyse(s); slices.Contains(c.words, m) && !s.starts("_", "=", m, "") {
			ran = true
			if c.calls["Exit"] {
				return false
			}
		}
	}
	return !ran
}

// goConstraint marks a file that a plain "go test" in the box would leave out.
func goConstraint(name, src string) marks {
	box := build.Context{
		GOOS:        "linux",
		GOARCH:      runtime.GOARCH,
		Compiler:    "gc",
		CgoEnabled:  true,
		ReleaseTags: build.Default.ReleaseTags,
		OpenFile:    func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(src)), nil },
	}
	if builds, err := box.MatchFile("", path.Base(name)); builds || err != nil {
		return marks{}
	}
	for line := range strings.Lines(src) {
		expr, err := constraint.Parse(strings.TrimSpace(line))
		if err != nil {
			continue
		}
		if expr.String() == "ignore" {
			return marks{off: constrained + "ignore"}
		}
		return marks{guards: []string{constrained + expr.String()}}
	}
	return marks{guards: []string{constrained + "in its file's name"}}
}

func lexGo(src string) tokens {
	var s scanner.Scanner
	var b builder
	s.Init(gotoken.NewFileSet().AddFile("", -1, len(src)), []byte(src), nil, 0)
	for {
		_, t, text := s.Scan()
		switch {
		case t == gotoken.EOF:
			return b.finish(0)
		case t == gotoken.STRING:
			content, _ := strconv.Unquote(text)
			b.add(literal, `"`+content, 0, 0)
		case t == gotoken.IDENT || t.IsKeyword():
			b.add(word, text, 0, 0)
		case t.IsLiteral():
			b.add(literal, text, 0, 0)
		default:
			b.add(symbol, t.String(), 0, 0)
		}
	}
}
