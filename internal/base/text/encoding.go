package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// An Encoding is the way in which an editor saved a file: UTF-8 or UTF-16, with or without a byte-order mark. The zero
// value is plain UTF-8.
type Encoding struct {
	mark  string
	order byteOrder // nil for UTF-8
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

var encodingsWithMark = []Encoding{
	{mark: "\xef\xbb\xbf"},
	{mark: "\xff\xfe", order: binary.LittleEndian},
	{mark: "\xfe\xff", order: binary.BigEndian},
}

// Decode returns the content of a file as UTF-8, and the encoding that turns it back into the same bytes. It leaves
// invalid UTF-8 as it is, so that such bytes survive an edit. ToUTF8 makes them readable.
func Decode(data []byte) (string, Encoding) {
	e := detectEncoding(data)
	body := data[len(e.mark):]
	if e.order == nil {
		return string(body), e
	}
	units := make([]uint16, len(body)/2)
	for i := range units {
		units[i] = e.order.Uint16(body[2*i:])
	}
	return string(utf16.Decode(units)), e
}

// detectEncoding looks for a byte-order mark. It recognises UTF-16 without a mark by its spaces and punctuation, which
// put a zero on the same side of many pairs of bytes.
func detectEncoding(data []byte) Encoding {
	for _, e := range encodingsWithMark {
		if bytes.HasPrefix(data, []byte(e.mark)) {
			return e
		}
	}
	if len(data)%2 != 0 || bytes.IndexByte(data, 0) < 0 {
		return Encoding{}
	}
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	for side, order := range []byteOrder{binary.BigEndian, binary.LittleEndian} {
		if zeros[side] > len(data)/16 && zeros[side] > 4*zeros[1-side] {
			return Encoding{order: order}
		}
	}
	return Encoding{}
}

// ToUTF8 returns s as valid UTF-8. It reads each invalid byte as one Windows-1252 character.
func ToUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD") {
			r = charmap.Windows1252.DecodeByte(s[i])
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Encode is the inverse of Decode.
func (e Encoding) Encode(s string) []byte {
	data := []byte(e.mark)
	if e.order == nil {
		return append(data, s...)
	}
	for _, unit := range utf16.Encode([]rune(s)) {
		data = e.order.AppendUint16(data, unit)
	}
	return data
}
