package pins

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const maxWord = 4096

var (
	// noop matches a command that does nothing and succeeds.
	noop = lazy.Regexp(`^(/usr)?(/bin/)?(true|:|echo|printf|exit 0)(\s|$)`)
	// keepsStatus matches shell that looks at how an earlier command ended.
	keepsStatus = lazy.Regexp(`\$\{?(\?|!|PIPESTATUS)`)
)

// A shell follows one shell process through its text.
type shell struct {
	*trace
	dir       string
	via       []string // the files that led here, outermost first
	vars      map[string]string
	functions map[string]*syntax.Stmt

	errexit, pipefail bool
	exited            bool
}

func parseShell(source string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	return file
}

// printed returns shell without its comments and layout.
func printed(n syntax.Node) string {
	var out strings.Builder
	_ = syntax.NewPrinter(syntax.Minify(true)).Print(&out, n)
	return strings.TrimSpace(out.String())
}

func sameShell(a, b string) bool {
	x, y := parseShell(a), parseShell(b)
	sameStatement := func(p, q *syntax.Stmt) bool { return printed(p) == printed(q) }
	return a == b || x != nil && y != nil && slices.EqualFunc(x.Stmts, y.Stmts, sameStatement)
}

// child returns a new process in dir, whose text comes from file.
func (s *shell) child(dir, file string) *shell {
	return &shell{
		trace:     s.trace,
		dir:       dir,
		via:       append(slices.Clone(s.via), file),
		vars:      maps.Clone(s.vars),
		functions: map[string]*syntax.Stmt{},
	}
}

// run follows source. Masked means that its status cannot fail the gate.
func (s *shell) run(source string, masked bool) {
	if file := parseShell(source); file != nil {
		s.list(file.Stmts, masked)
	} else {
		s.unread = true
	}
}

func (s *shell) list(stmts []*syntax.Stmt, masked bool) {
	for i, stmt := range stmts {
		counts := i == len(stmts)-1 || s.errexit
		if !counts {
			next := printed(stmts[i+1])
			counts = keepsStatus.MatchString(next) || next == "exit" || ends.MatchString(printed(stmt))
		}
		if stmt.Background {
			counts = i+1 < len(stmts) && keepsStatus.MatchString(printed(stmts[i+1]))
		}
		s.stmt(stmt, masked || !counts)
	}
}

// ends matches a statement that may pass on a failure itself, at once or through a variable.
var ends = lazy.Regexp(`\b(exit|return) [^0]|\b(exit|return)($|[;}\n])|^exec ` +
	`|\|\|\s*\{?\s*(\w+=|die|fail)|(?s)^if .*\b\w+=`)

func (s *shell) stmt(stmt *syntax.Stmt, masked bool) {
	if s.exited || !s.enter() {
		return
	}
	defer s.leave()
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		for _, assign := range cmd.Assigns {
			s.assign(assign, masked)
		}
		s.command(s.fields(cmd.Args, masked), masked)
	case *syntax.DeclClause:
		for _, assign := range cmd.Args {
			s.assign(assign, masked)
		}
	case *syntax.BinaryCmd:
		s.binary(cmd, masked)
	case *syntax.Block:
		s.list(cmd.Stmts, masked)
	case *syntax.Subshell:
		sub := *s
		sub.list(cmd.Stmts, masked)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			s.functions[cmd.Name.Value] = cmd.Body
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			s.stmt(cmd.Stmt, masked)
		}
	case *syntax.IfClause:
		decides := ends.MatchString(printed(stmt))
		for ; cmd != nil; cmd = cmd.Else {
			s.maybe(cmd.Cond, masked || !decides)
			if len(cmd.Cond) != 1 || printed(cmd.Cond[0]) != "false" {
				s.maybe(cmd.Then, masked)
			}
		}
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			s.vars[loop.Name.Value] = "$" + loop.Name.Value
		}
		s.maybe(cmd.Do, masked)
	case *syntax.WhileClause:
		s.maybe(cmd.Do, masked)
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			s.maybe(item.Stmts, masked)
		}
	case *syntax.TestClause, *syntax.ArithmCmd:
		s.command([]string{"test"}, masked)
	}
}

// maybe follows statements that need not run, so an exit among them ends nothing else.
func (s *shell) maybe(stmts []*syntax.Stmt, masked bool) {
	exited := s.exited
	s.list(stmts, masked)
	s.exited = exited
}

func (s *shell) binary(cmd *syntax.BinaryCmd, masked bool) {
	succeeds := func(stmt *syntax.Stmt) bool {
		text := strings.Trim(printed(stmt), "{}(); ")
		return noop.MatchString(text) && !ends.MatchString(text) && !strings.Contains(text, "false")
	}
	_, simple := cmd.X.Cmd.(*syntax.CallExpr)
	switch cmd.Op {
	case syntax.AndStmt:
		s.stmt(cmd.X, masked)
		if simple && succeeds(cmd.X) {
			s.stmt(cmd.Y, masked)
		} else {
			s.maybe([]*syntax.Stmt{cmd.Y}, masked)
		}
	case syntax.OrStmt:
		s.stmt(cmd.X, masked || succeeds(cmd.Y))
		if !simple || !succeeds(cmd.X) {
			s.maybe([]*syntax.Stmt{cmd.Y}, masked)
		}
	default:
		// "gofmt -l . | grep" and its like fail on the output, not on the status.
		s.maybe([]*syntax.Stmt{cmd.X}, masked || !s.pipefail && passesOn.MatchString(printed(cmd.Y)))
		s.maybe([]*syntax.Stmt{cmd.Y}, masked)
	}
}

var passesOn = lazy.Regexp(`^(cat|tee|tail|head|sed|sort|true|:)(\s|$)`)

func (s *shell) assign(a *syntax.Assign, masked bool) {
	if a.Name != nil && a.Value != nil {
		// Output that is captured is usually judged later, so its command counts.
		s.vars[a.Name.Value] = s.expand(a.Value.Parts, masked && a.Value.Lit() != "")
	}
}

func (s *shell) fields(words []*syntax.Word, masked bool) []string {
	var fields []string
	for _, word := range words {
		text := s.expand(word.Parts, masked)
		if _, unquoted := word.Parts[0].(*syntax.ParamExp); unquoted {
			fields = append(fields, strings.Fields(text)...)
		} else {
			fields = append(fields, text)
		}
	}
	return fields
}

// expand leaves a "$" in what cannot be known without running anything.
func (s *shell) expand(parts []syntax.WordPart, masked bool) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(part.Value)
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(s.expand(part.Parts, masked))
		case *syntax.ParamExp:
			switch {
			case part.Param != nil && s.vars[part.Param.Value] != "":
				out.WriteString(s.vars[part.Param.Value])
			case part.Exp != nil && part.Exp.Word != nil:
				out.WriteString(s.expand(part.Exp.Word.Parts, masked))
			default:
				out.WriteString("$")
			}
		case *syntax.CmdSubst:
			out.WriteString(s.substitute(part, masked))
		default:
			out.WriteString("$")
		}
	}
	if out.Len() > maxWord {
		return "$"
	}
	return out.String()
}

// substitute knows the idioms by which a script finds its own folder and the project's.
func (s *shell) substitute(part *syntax.CmdSubst, masked bool) string {
	switch text := printed(&syntax.File{Stmts: part.Stmts}); {
	case strings.Contains(text, "--show-toplevel"):
		return "/"
	case strings.Contains(text, "dirname") && len(s.via) > 0:
		return "/" + path.Join(path.Dir(s.via[len(s.via)-1]), strings.Repeat("../", strings.Count(text, "/..")))
	}
	sub := *s
	sub.list(part.Stmts, masked)
	return "$"
}
