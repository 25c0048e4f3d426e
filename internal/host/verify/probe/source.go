package probe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"golang.org/x/net/html"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// sourceNote is recorded in place of source code, which the observer and the judge must never see.
const sourceNote = "(a script or source file, which is not shown)"

var (
	sourceType  = lazy.Regexp(`(?i)(java|ecma|type)script|text/(css|jsx)|/x-(python|ruby|sh|php|httpd-php|go|java|c)\b`)
	sourceName  = lazy.Regexp(`(?i)\.([cm]?[jt]sx?|map|vue|svelte|s?css|py|rb|go|rs|java|sh)$`)
	sourceMap   = lazy.Regexp(`"sourcesContent"\s*:|"mappings"\s*:\s*"`)
	hidingStyle = lazy.Regexp(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
)

// isSource reports whether a response is a file of the product's code. An API's answer that only has the
// name of one, such as /packages/chart.js, is not.
func isSource(path, mediaType, content string) bool {
	if strings.Contains(mediaType, "html") {
		return false
	}
	named := sourceName.MatchString(path) && (!strings.Contains(mediaType, "json") || strings.HasSuffix(path, ".map"))
	return named || sourceType.MatchString(mediaType) || sourceMap.MatchString(content)
}

// readable returns a response's body as evidence may hold it: without source code, binary data or hidden
// HTML.
func readable(response *http.Response, body []byte) string {
	sniffed := http.DetectContentType(body)
	mediaType := strings.ToLower(cmp.Or(response.Header.Get("Content-Type"), sniffed))
	switch {
	case len(body) == 0:
		return ""
	case isSource(response.Request.URL.Path, mediaType, string(body)):
		return sourceNote
	case !strings.HasPrefix(sniffed, "text/") && !json.Valid(body), strings.HasPrefix(mediaType, "image/"):
		size := max(response.ContentLength, int64(len(body)))
		return fmt.Sprintf("(%d bytes of %s, which are not shown)", size, text.Line(mediaType, maxLine))
	// Some servers call every string HTML.
	case strings.Contains(mediaType, "html") && bytes.ContainsRune(body, '<') && !json.Valid(body):
		document, err := html.Parse(bytes.NewReader(body))
		if err != nil {
			return "(HTML that cannot be read)"
		}
		prune(document)
		var markup strings.Builder
		_ = html.Render(&markup, document)
		return text.Clean(markup.String())
	}
	return text.Clean(string(body))
}

// prune removes the code from a document, and what its markup alone shows to be hidden.
func prune(node *html.Node) {
	password := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return isInputType(a, "password") })
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool {
		value := strings.ToLower(strings.TrimSpace(a.Val))
		script := strings.HasPrefix(a.Key, "on") || strings.HasPrefix(value, "javascript:")
		return script || a.Key == "srcdoc" || password && a.Key == "value"
	})
	for _, child := range slices.Collect(node.ChildNodes()) {
		if isHidden(child) {
			node.RemoveChild(child)
		} else {
			prune(child)
		}
	}
}

func isHidden(node *html.Node) bool {
	if node.Type != html.ElementNode {
		return node.Type == html.CommentNode
	}
	return slices.Contains([]string{"script", "style", "template", "noscript"}, node.Data) ||
		slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
			return a.Key == "hidden" || isInputType(a, "hidden") || a.Key == "style" && hidingStyle.MatchString(a.Val)
		})
}

func isInputType(a html.Attribute, kind string) bool {
	return a.Key == "type" && strings.EqualFold(a.Val, kind)
}
