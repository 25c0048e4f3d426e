package roster

import (
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

var (
	javaScript = setOf(".js .jsx .mjs .cjs .ts .tsx .mts .cts")
	shell      = setOf(".sh .bash")
)

// mayHoldTests reports whether a file is worth reading for tests.
func mayHoldTests(name string) bool {
	if path.Ext(name) == ".go" {
		return goCollects(name)
	}
	return toolchains.MayHoldTests(name)
}

func withoutExt(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// subject is what a test file is named after: "sum" for test_sum.py and for
// sum.test.js.bak.
func subject(name string) string {
	base, _, _ := strings.Cut(strings.TrimLeft(path.Base(name), "._"), ".")
	return strings.TrimSuffix(strings.TrimPrefix(base, "test_"), "_test")
}
