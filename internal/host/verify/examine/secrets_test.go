package examine

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestSecretsAreHiddenHoweverTheyAreEscaped(t *testing.T) {
	var s secrets
	s.add("hunter2*Z q~9!x")
	s.add("s%3AabcDEF.sig%2Bxyz")
	for in, want := range map[string]string{
		"GET /?p=hunter2*Z+q%7E9%21x&a=%41":             "GET /?p=[hidden]&a=%41",
		"hunter2%2aZ%20q~9%21x, twice: hunter2*Z q~9!x": "[hidden], twice: [hidden]",
		"sid is s:abcDEF.sig+xyz":                       "sid is [hidden]",
		"sid=s%253AabcDEF.sig%252Bxyz;":                 "sid=[hidden];",
		"100% + hunter2 %2":                             "100% + hunter2 %2",
	} {
		Equal(t, in, s.hide(in), want)
	}
}
