package proxy

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// A source is a registry as the proxy sees it.
type source struct {
	registry.Registry
	layout
	at   endpoint
	base *url.URL // its path ends in a slash

	asking   sync.Mutex
	answered bool
	askedAt  time.Time
}

// A layout says which paths are a registry's packages. The token goes to these
// only, since the same host lists the account's tokens and much else.
type layout struct {
	index  lazy.Pattern // below the registry's address
	file   lazy.Pattern // below the folder that holds the index and the files
	sample string       // a page that most registries have, and that points to files
}

const (
	npmName    = `(@[\w.~-]+/)?\w[\w.~-]*`
	npmVersion = `(\d[\w.+-]*|latest)`
	pythonFile = `\.(whl|tar\.gz|tar\.bz2|tgz|zip|egg)(\.metadata)?$`
)

var (
	npmPackument = lazy.Regexp(`^` + npmName + `$`)
	npmRelease   = lazy.Regexp(`^` + npmName + `/` + npmVersion + `$`)
	npmAudit     = lazy.Regexp(`^-/npm/v1/security/(advisories/bulk|audits(/quick)?)$`)
	pythonPage   = lazy.Regexp(`^\w[\w.-]*/?$`)
	pythonLink   = lazy.Regexp(pythonFile)
	// indexFolder is the end of an address beside which the files are kept.
	indexFolder = lazy.Regexp(`/(\+?simple|index)/$`)

	layouts = map[registry.Ecosystem]layout{
		registry.NPM: {
			index:  lazy.Regexp(`^(` + npmName + `(/` + npmVersion + `)?|(.+/)?npm/(.+/)?@[\w.~-]+/[\w.~-]+|-/npm/v1/(keys|attestations/.+))$`),
			file:   lazy.Regexp(`/-/.+\.tgz$|^download/@[^/]+/[^/]+/\d[^/]*/\w+$`),
			sample: "ms",
		},
		registry.Python: {index: pythonPage, file: pythonLink, sample: "pip/"},
		registry.Go: {
			index: lazy.Regexp(`/@v/list$|/@latest$|^(sumdb/[^/]+/)?(supported|latest|lookup/.+@.+|tile/\d.+)$`),
			file:  lazy.Regexp(`/@v/[^/]+\.(info|mod|zip)$`),
		},
		registry.Cargo: {
			index:  lazy.Regexp(`^(config\.json|([12]|3/\w|[\w-]{2}/[\w-]{2})/[\w-]+)$`),
			file:   lazy.Regexp(`\.crate$|/\d[^/]*/download$`),
			sample: "config.json",
		},
	}
)

func newSource(r registry.Registry) (*source, bool) {
	base, ok := r.Address()
	layout, known := layouts[r.Ecosystem]
	if !ok || !known {
		return nil, false
	}
	at, ok := endpointOf(base)
	base = &url.URL{Scheme: base.Scheme, Host: base.Host, Path: strings.TrimSuffix(base.Path, "/") + "/",
		RawPath: strings.TrimSuffix(base.EscapedPath(), "/") + "/"}
	return &source{Registry: r, layout: layout, at: at, base: base}, ok
}

// repeats reports whether s adds nothing to other.
func (s *source) repeats(other *source) bool {
	return s.Ecosystem == other.Ecosystem && *s.base == *other.base && (s.Authorization() == "" || other.Authorization() != "")
}

// below returns the rest of u's path after prefix. It is empty for a path that
// a server might take to mean another.
func below(prefix string, u *url.URL) string {
	rest, ok := strings.CutPrefix(u.Path, prefix)
	odd := strings.ContainsFunc(rest, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`\;%?#`, c) })
	if !ok || odd || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return ""
	}
	return rest
}

// serves reports whether r asks for the registry's packages.
func (s *source) serves(r *http.Request) bool {
	files := s.base.Path
	if s.Ecosystem == registry.Python || s.Ecosystem == registry.Cargo {
		files = indexFolder.ReplaceAllString(files, "/")
	}
	return s.index.MatchString(below(s.base.Path, r.URL)) || s.file.MatchString(below(files, r.URL)) || s.audits(r)
}

func (s *source) audits(r *http.Request) bool {
	return s.Ecosystem == registry.NPM && r.Method == http.MethodPost && npmAudit.MatchString(below(s.base.Path, r.URL))
}

func (p *Proxy) sourcesAt(at endpoint) []*source {
	return slices.DeleteFunc(p.allSources(), func(s *source) bool { return s.at != at })
}

// sourceFor returns the registry that r is for, if any. One host may have many.
func (p *Proxy) sourceFor(to route, r *http.Request) *source {
	var best *source
	var bestRank []int
	for _, s := range p.sourcesAt(to.at) {
		var rank []int
		switch {
		case s.base.Scheme != to.scheme:
		case s.serves(r):
			rank = []int{1, min(len(s.Authorization()), 1), len(s.base.Path)}
		case s.file.MatchString(below("/", r.URL)): // gets no token, but its redirect counts
			rank = []int{0}
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = s, rank
		}
	}
	return best
}
