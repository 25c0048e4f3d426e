package plan

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A yamlCursor finds the byte range of each YAML node. The library gives only the line and column at which one starts.
type yamlCursor struct {
	source           string
	at, line, column int
}

// spanOf returns the range of a node without its anchor and tag. For a list or an object, only the start is right.
// Nodes must be given in the order of the file.
func (c *yamlCursor) spanOf(y *yaml.Node) span {
	start := c.seek(y.Line, y.Column)
	isEmpty := y.Kind == yaml.ScalarNode && y.Value == "" && y.Style&^yaml.TaggedStyle == 0
	if y.Anchor != "" {
		start = c.skipProperty(start, isEmpty)
	}
	if y.Style&yaml.TaggedStyle != 0 {
		start = c.skipProperty(start, isEmpty)
	}
	var end int
	switch {
	case y.Kind == yaml.AliasNode:
		end = start + len("*") + len(y.Value)
	case y.Style&yaml.DoubleQuotedStyle != 0:
		end = c.endOfQuote(start, '"', `\`)
	case y.Style&yaml.SingleQuotedStyle != 0:
		end = c.endOfQuote(start, '\'', "''")
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		end = c.endOfText(lineEnd(c.source, start), y.Value)
	default:
		end = c.endOfText(start, y.Value)
	}
	return span{start, min(end, len(c.source))}
}

// skipProperty returns the offset after an anchor or a tag. If a value follows, it also skips the space before that.
func (c *yamlCursor) skipProperty(at int, isValueEmpty bool) int {
	for at < len(c.source) && strings.IndexByte(" \t\r\n,]}", c.source[at]) < 0 {
		at++
	}
	if isValueEmpty {
		return at
	}
	return c.skip(at, "")
}

// seek moves forward to a line and column, and returns the offset there. It counts lines as the library does.
func (c *yamlCursor) seek(line, column int) int {
	for c.at < len(c.source) && (c.line < line || c.line == line && c.column < column) {
		r, size := utf8.DecodeRuneInString(c.source[c.at:])
		c.at += size
		c.column++
		isLoneCR := r == '\r' && !strings.HasPrefix(c.source[c.at:], "\n")
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || isLoneCR {
			c.line++
			c.column = 1
		}
	}
	return c.at
}

// skip returns the offset after any white space, comments and characters in also.
func (c *yamlCursor) skip(at int, also string) int {
	for ; at < len(c.source); at++ {
		if c.source[at] == '#' {
			at = lineEnd(c.source, at) - 1
		} else if strings.IndexByte(" \t\r\n"+also, c.source[at]) < 0 {
			break
		}
	}
	return min(at, len(c.source))
}

// endOfQuote returns the offset after the quoted string that begins at start.
func (c *yamlCursor) endOfQuote(start int, quote byte, escape string) int {
	for at := start + 1; at < len(c.source); at++ {
		if strings.HasPrefix(c.source[at:], escape) {
			at++
		} else if c.source[at] == quote {
			return at + 1
		}
	}
	return len(c.source)
}

// endOfText returns the offset after an unquoted string. Such a string differs from its value only in white space, so
// it ends after as many other characters as the value has.
func (c *yamlCursor) endOfText(at int, value string) int {
	for _, r := range value {
		if unicode.IsSpace(r) {
			continue
		}
		for at < len(c.source) {
			written, size := utf8.DecodeRuneInString(c.source[at:])
			at += size
			if !unicode.IsSpace(written) {
				break
			}
		}
	}
	return at
}
