package proxy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// maxValue limits the size of one JSON value or HTML tag, so that a page of any length takes little memory.
const maxValue = 8 << 20

// A listingParser reads a registry's page about a package, and calls found with each link to a file. It takes only the
// fields that the registry fills in, because anyone can publish a package whose readme, homepage or dependencies name
// a host.
type listingParser func(page io.Reader, found func(link string))

// listingParser returns the parser for the page at u, or nil if that page does not list files.
func (s *source) listingParser(u *url.URL) listingParser {
	switch rest := pathBelow(s.base.Path, u); {
	case s.Ecosystem == registry.NPM && npmPackument.MatchString(rest):
		return jsonField("versions", "*", "dist", "tarball")
	case s.Ecosystem == registry.NPM && npmRelease.MatchString(rest):
		return jsonField("dist", "tarball")
	case s.Ecosystem == registry.Python && pythonPage.MatchString(rest) && !pythonLink.MatchString(rest):
		return parsePythonIndex
	case s.Ecosystem == registry.Cargo && rest == "config.json":
		return jsonField("dl")
	case s.Ecosystem == registry.NuGet && rest == "index.json":
		return parseNuGetIndex
	case s.Ecosystem == registry.Composer && rest == composerSample:
		return jsonField("packages", "*", "*", "dist", "url")
	}
	return nil
}

// parseNuGetIndex finds the services from which packages are restored, and leaves out those for searching and pushing.
func parseNuGetIndex(page io.Reader, found func(string)) {
	var index struct {
		Resources []struct {
			ID   string `json:"@id"`
			Type string `json:"@type"`
		}
	}
	_ = json.NewDecoder(io.LimitReader(page, maxValue)).Decode(&index)
	for _, resource := range index.Resources {
		kind, _, _ := strings.Cut(resource.Type, "/")
		if kind == "PackageBaseAddress" || kind == "RegistrationsBaseUrl" || kind == "VulnerabilityInfo" {
			found(resource.ID)
		}
	}
}

// parsePythonIndex reads either form of Python's index, PEP 691 or PEP 503.
func parsePythonIndex(page io.Reader, found func(string)) {
	reader := bufio.NewReader(page)
	if start, _ := reader.Peek(64); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		jsonField("files", "*", "url")(reader, found)
		return
	}
	tags := html.NewTokenizer(reader)
	tags.SetMaxBuf(maxValue)
	for tags.Next() != html.ErrorToken {
		tag := tags.Token()
		attributes := map[string]string{}
		for _, attribute := range tag.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		// Old indexes add the author's own links, and mark them with rel.
		rel := attributes["rel"]
		if tag.Data != "a" || strings.Contains(rel, "homepage") || strings.Contains(rel, "download") {
			continue
		}
		if u, err := url.Parse(attributes["href"]); err == nil && pythonLink.MatchString(u.Path) {
			found(attributes["href"])
		}
	}
}

// jsonField returns a parser that finds the strings at a path, in which * is any key or element.
func jsonField(path ...string) listingParser {
	return func(page io.Reader, found func(string)) {
		budget := &io.LimitedReader{R: page, N: maxValue}
		_ = jsonWalk{json.NewDecoder(budget), budget, found}.value(path)
	}
}

// A jsonWalk reads a JSON document one value at a time. budget is refilled for each value.
type jsonWalk struct {
	*json.Decoder
	budget *io.LimitedReader
	found  func(string)
}

// value reads the next value, and passes the strings at path below it to found.
func (w jsonWalk) value(path []string) error {
	token, err := w.Token()
	opening, nested := token.(json.Delim)
	if !nested {
		if link, ok := token.(string); ok && len(path) == 0 {
			w.found(link)
		}
		return err
	}
	for err == nil && w.More() {
		w.budget.N = maxValue
		var key json.Token
		if opening == '{' {
			key, err = w.Token()
			if err != nil {
				return err
			}
		}
		if len(path) > 0 && (path[0] == "*" || key == path[0]) {
			err = w.value(path[1:])
		} else {
			err = w.Decode(new(skipped))
		}
	}
	if err == nil {
		_, err = w.Token()
	}
	return err
}

// skipped decodes any JSON value and keeps none of it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }
