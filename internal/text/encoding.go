package text

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
)

// An Encoding is how an editor saved a file: UTF-8 or UTF-16, with or without
// a byte-order mark. The zero value is plain UTF-8.
type Encoding struct {
	mark  string
	order byteOrder // nil for UTF-8
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

var marked = []Encoding{
	{mark: "\xef\xbb\xbf"},
	{mark: "\xff\xfe", order: binary.LittleEndian},
	{mark: "\xfe\xff", order: binary.BigEndian},
}

// Decode returns a file's content as UTF-8, and the way back to its bytes.
func Decode(data []byte) (string, Encoding) {
	for _, e := range marked {
		body, ok := bytes.CutPrefix(data, []byte(e.mark))
		if !ok {
			continue
		}
		if e.order == nil {
			return string(body), e
		}
		units := make([]uint16, len(body)/2)
		for i := range units {
			units[i] = e.order.Uint16(body[2*i:])
		}
		return string(utf16.Decode(units)), e
	}
	return string(data), Encoding{}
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
