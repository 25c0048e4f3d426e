package text

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestClean(t *testing.T) {
	for in, want := range map[string]string{
		"\x1b[31mred\x1b[0m":           "red",
		"\x1b]52;c;aGk=\x07clipboard":  "clipboard",
		"over\rwrite\b\x00\u009b":      "overwrite",
		"tab\tand\nnewline, déjà vu ✓": "tab\tand\nnewline, déjà vu ✓",
		"lone \x1b":                    "lone ",
	} {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestTrimKeepsBothEnds(t *testing.T) {
	got := TrimMiddle("first\n"+strings.Repeat("noise\n", 100_000)+"last\n", 300)
	hasBothEnds := strings.HasPrefix(got, "first\n") && strings.HasSuffix(got, "\nlast")
	if !hasBothEnds || !strings.Contains(got, "bytes left out") {
		t.Errorf("Trim lost an end or its mark:\n%s", got)
	}
	if got := TrimMiddle("short\n", 300); got != "short" {
		t.Errorf("Trim changed a short text to %q", got)
	}
}

func TestLimitsHoldForAnyBytes(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		in := string(rapid.SliceOfN(rapid.Byte(), 0, 600).Draw(t, "in"))
		limit := rapid.IntRange(omissionNoteSize, 300).Draw(t, "limit")
		for _, got := range []string{TrimMiddle(in, limit), Line(in, limit)} {
			if len(got) > limit || !utf8.ValidString(got) || strings.Contains(got, "\x1b") {
				t.Fatalf("%d bytes at limit %d: %q", len(got), limit, got)
			}
		}
	})
}

func TestLines(t *testing.T) {
	var got []string
	lines := NewLines(6, func(line []byte) { got = append(got, string(line)) })
	for _, chunk := range []string{"on", "e\n\ntwo\n", "12345é789\nend"} {
		_, _ = lines.Write([]byte(chunk))
	}
	lines.Flush()
	if want := []string{"one", "", "two", "12345", "é789", "end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMendReadsStrayBytesAsWindows1252(t *testing.T) {
	if got := ToUTF8("caf\xe9 \x93é\x94 \uFFFD"); got != "café “é” \uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestEncodingRoundTrip(t *testing.T) {
	encoded := []string{"é", "\xef\xbb\xbfé", "\xff\xfe\xe9\x00", "\xfe\xff\x00\xe9", "\xe9\x00", "\x00\xe9"}
	for _, data := range encoded {
		s, encoding := Decode([]byte(data))
		if s != "é" || !bytes.Equal(encoding.Encode(s), []byte(data)) {
			t.Errorf("%q decoded to %q and encoded to %q", data, s, encoding.Encode(s))
		}
	}
}
