package roster

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readShell reads the tests of a Bats file, and returns the rest of a script.
func (f *file) readShell(src string) tokens {
	dialect := syntax.LangBash
	if path.Ext(f.name) == ".bats" {
		dialect = syntax.LangBats
	}
	parsed, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(src), "")
	if err != nil {
		f.readForeign(src)
		return nil
	}
	var script tokens
	var setup marks
	for _, s := range parsed.Stmts {
		switch cmd := s.Cmd.(type) {
		case *syntax.TestDecl:
			f.add(strings.TrimPrefix(shellWord(src, cmd.Description).text, `"`), entry{body: shellBody(src, cmd.Body)})
			continue
		case *syntax.FuncDecl:
			if cmd.Name != nil && dialect == syntax.LangBats {
				body := shellBody(src, cmd.Body)
				f.define(cmd.Name.Value, body)
				if strings.HasPrefix(cmd.Name.Value, "setup") {
					setup = setup.and(skipsIn(body))
				}
			}
		}
		script = append(script, shellTokens(src, s)...)
	}
	for _, e := range f.tests {
		e.marks = setup
	}
	if dialect == syntax.LangBats {
		return nil
	}
	return script
}

func shellBody(src string, s *syntax.Stmt) tokens {
	var body tokens
	if block, ok := s.Cmd.(*syntax.Block); ok {
		for _, s := range block.Stmts {
			body = append(body, shellTokens(src, s)...)
		}
		return body
	}
	return shellTokens(src, s)
}

// shellTokens writes a statement as other languages would: a command as a call,
// a comparison as an assertion, and whatever holds statements as a block.
func shellTokens(src string, s *syntax.Stmt) tokens {
	var inner tokens
	syntax.Walk(s, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			if n != s {
				inner = append(inner, shellTokens(src, n)...)
			}
			return n == s
		case *syntax.Word:
			inner = append(inner, shellWord(src, n))
		}
		return true
	})
	call := func(name string, args tokens) tokens {
		return tokens{{kind: word, text: name}, {kind: group, text: "(", kids: args}, {text: ";"}}
	}
	switch cmd := s.Cmd.(type) {
	case *syntax.TestClause:
		return call("assert", inner)
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			break
		}
		switch name := strings.TrimPrefix(shellWord(src, cmd.Args[0]).text, `"`); name {
		case "[", "test":
			return call("assert", inner)
		case "exit", "return":
			return call("return", inner)
		case "skip":
			return call(name, nil)
		default: // any command can see the state that the last one left
			if len(cmd.Assigns) == 0 {
				inner = inner.after(0)
			}
			return call(name, append(slices.Clip(inner), token{kind: word, text: "$?"}))
		}
	}
	return tokens{{kind: group, text: "{", kids: inner}, {text: ";"}}
}

func shellWord(src string, w *syntax.Word) token {
	end := min(int(w.End().Offset()), len(src))
	text := src[min(int(w.Pos().Offset()), end):end]
	if len(text) > 1 && strings.ContainsAny(text[:1], `"'`) && text[0] == text[len(text)-1] {
		text = unescapeQuotes.Replace(text[1 : len(text)-1])
	}
	if strings.ContainsAny(text, "$`") || len(text) == 2 && text[0] == '-' { // such as -f, which looks at a file
		return token{kind: template, text: `"` + text}
	}
	return token{kind: literal, text: `"` + text}
}
