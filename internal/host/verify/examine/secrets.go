package examine

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

const hidden = "[hidden]"

// secrets are the login's values and cookies, the longest first. They are not kept in a secret.Set, which
// would ignore a short password.
type secrets []string

// add remembers a value, and the escaped forms in which a product might show it.
func (s *secrets) add(value string) {
	if strings.TrimSpace(value) == "" {
		return
	}
	inJSON, _ := json.Marshal(value)
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	decoded, _ := unescape(value) // as a server reads a cookie
	*s = append(*s, value, decoded, quoted, string(inJSON[1:len(inJSON)-1]), html.EscapeString(value))
	slices.SortFunc(*s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	*s = slices.Compact(*s)
}

func (s secrets) hide(in string) string {
	var pairs []string
	for _, value := range s {
		pairs = append(pairs, value, hidden)
	}
	in = strings.NewReplacer(pairs...).Replace(in)
	for _, value := range s {
		if strings.ContainsAny(in, "%+") {
			in = hideEscaped(in, value)
		}
	}
	return in
}

// hideEscaped hides a value however it is URL-escaped. It searches the decoded text, since no two encoders
// escape the same bytes.
func hideEscaped(in, value string) string {
	decoded, offsets := unescape(in)
	decoded = strings.ReplaceAll(decoded, "+", " ")
	value = strings.ReplaceAll(value, "+", " ")
	var out strings.Builder
	for from := 0; ; {
		i := strings.Index(decoded[from:], value)
		if i < 0 {
			return out.String() + in[offsets[from]:]
		}
		found := in[offsets[from+i]:offsets[from+i+len(value)]]
		if strings.ContainsAny(found, "%+") { // a match without escapes can only be part of an earlier "[hidden]"
			found = hidden
		}
		out.WriteString(in[offsets[from]:offsets[from+i]] + found)
		from += i + len(value)
	}
}

// unescape undoes each %XX. It also returns where in s each byte, and the end, comes from.
func unescape(s string) (decoded string, offsets []int) {
	var out []byte
	for i := 0; i < len(s); i++ {
		offsets = append(offsets, i)
		out = append(out, s[i])
		if s[i] != '%' || i+3 > len(s) {
			continue
		}
		if b, err := hex.DecodeString(s[i+1 : i+3]); err == nil {
			out[len(out)-1] = b[0]
			i += 2
		}
	}
	return string(out), append(offsets, len(s))
}

func (s secrets) line(in string, limit int) string { return text.Line(s.hide(in), limit) }

func (s secrets) hideError(err error) error {
	if err == nil || s.hide(err.Error()) == err.Error() {
		return err
	}
	return errors.New(s.hide(err.Error()))
}
