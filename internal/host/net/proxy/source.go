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

	sampleMu   sync.Mutex // guards the two below, and is held while the sample page is fetched
	sampled    bool
	lastSample time.Time
}

// A layout says which paths of a registry are its packages. The token goes only to these, because the same host also
// lists the account's tokens and much else.
type layout struct {
	index  lazy.Pattern // below the registry's address
	file   lazy.Pattern // below the folder that holds the index and the files
	sample string       // a page that most registries have, and that points to files
}

const (
	npmName    = `(@[\w.~-]+/)?\w[\w.~-]*`
	npmVersion = `(\d[\w.+-]*|latest)`
	pythonFile = `\.(whl|tar\.gz|tar\.bz2|tgz|zip|egg)(\.metadata)?$`
	checksum   = `(\.(md5|sha1|sha256|sha512|asc))?$`
	// composerSample is the only page whose links are followed. A package is downloaded from its author's forge, and
	// anyone can publish one.
	composerSample = "p2/psr/log.json"
)

var (
	npmPackument = lazy.Regexp(`^` + npmName + `$`)
	npmRelease   = lazy.Regexp(`^` + npmName + `/` + npmVersion + `$`)
	npmAudit     = lazy.Regexp(`^-/npm/v1/security/(advisories/bulk|audits(/quick)?)$`)
	pythonPage   = lazy.Regexp(`^\w[\w.-]*/?$`)
	pythonLink   = lazy.Regexp(pythonFile)
	// indexFolder matches the last folder of a Python or Cargo index's address. The files are kept beside it.
	indexFolder = lazy.Regexp(`/(\+?simple|index)/$`)

	layouts = map[registry.Ecosystem]layout{
		registry.NPM: {
			index: lazy.Regexp(`^(` + npmName + `(/` + npmVersion + `)?` +
				`|(.+/)?npm/(.+/)?@[\w.~-]+/[\w.~-]+` +
				`|-/npm/v1/(keys|attestations/.+))$`),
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
		registry.Maven: {
			index: lazy.Regexp(`^([\w.+-]+/)+maven-metadata\.xml` + checksum),
			file: lazy.Regexp(`^([\w.+-]+/){3,}[\w.+-]+-[\w.+-]+` +
				`\.(pom|jar|module|aar|klib|war|zip|tar\.gz|exe)` + checksum),
		},
		registry.NuGet: {
			index:  lazy.Regexp(`(^|/)index\.json$`),
			file:   lazy.Regexp(`\.(nupkg|nuspec)$`),
			sample: "index.json",
		},
		registry.Gems: {
			index: lazy.Regexp(`(^|/)(versions|names|info/[\w.-]+|api/v1/dependencies|(\w+_)?specs\.4\.8\.gz)$`),
			file:  lazy.Regexp(`(^|/)(gems/[^/]+\.gem|quick/Marshal\.4\.8/[^/]+\.gemspec\.rz)$`),
		},
		registry.Composer: {
			index:  lazy.Regexp(`(^|/)(packages\.json|p2/[\w.-]+/[\w.~-]+\.json|include/all[\w$]*\.json)$`),
			file:   lazy.Regexp(`(^|/)dists?/.+\.(zip|tar)$`),
			sample: composerSample,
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
	if r.Ecosystem == registry.NuGet { // its address is that of a page, which names folders beside its own
		base.Path = strings.TrimSuffix(base.Path, "index.json")
		base.RawPath = ""
	}
	base = &url.URL{
		Scheme:  base.Scheme,
		Host:    base.Host,
		Path:    strings.TrimSuffix(base.Path, "/") + "/",
		RawPath: strings.TrimSuffix(base.EscapedPath(), "/") + "/",
	}
	return &source{Registry: r, layout: layout, at: at, base: base}, ok
}

// duplicates reports whether s is the same registry as other, and brings no token that other lacks.
func (s *source) duplicates(other *source) bool {
	addsToken := s.Authorization() != "" && other.Authorization() == ""
	return s.Ecosystem == other.Ecosystem && *s.base == *other.base && !addsToken
}

// pathBelow returns the rest of u's path after prefix. It returns "" if the path is not below prefix, or if a server
// might read it as another path.
func pathBelow(prefix string, u *url.URL) string {
	rest, ok := strings.CutPrefix(u.Path, prefix)
	if !ok || strings.ContainsFunc(rest, isAmbiguous) || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return ""
	}
	return rest
}

// isAmbiguous reports whether servers differ on what c means in a path.
func isAmbiguous(c rune) bool {
	return c <= ' ' || c > '~' || strings.ContainsRune(`\;%?#`, c)
}

// isPackageRequest reports whether r asks for the registry's packages.
func (s *source) isPackageRequest(r *http.Request) bool {
	files := s.base.Path
	indexes := s.base.Path
	switch s.Ecosystem {
	case registry.Python, registry.Cargo:
		files = indexFolder.ReplaceAllString(files, "/")
	case registry.NuGet: // some feeds spell their own folder in another way there
		files = "/"
		indexes = "/"
	}
	return s.index.MatchString(pathBelow(indexes, r.URL)) ||
		s.file.MatchString(pathBelow(files, r.URL)) ||
		s.isAudit(r)
}

// isAudit reports whether r comes from npm audit, which reads with a POST.
func (s *source) isAudit(r *http.Request) bool {
	return s.Ecosystem == registry.NPM &&
		r.Method == http.MethodPost &&
		npmAudit.MatchString(pathBelow(s.base.Path, r.URL))
}

func (p *Proxy) sourcesAt(at endpoint) []*source {
	return slices.DeleteFunc(p.allSources(), func(s *source) bool { return s.at != at })
}

// sourceFor returns the registry that r is for, or nil. One host may have many. Among those whose packages r asks for,
// one with a token comes first, and then the one with the longest path.
func (p *Proxy) sourceFor(to route, r *http.Request) *source {
	var best *source
	var bestRank []int
	for _, s := range p.sourcesAt(to.at) {
		var rank []int
		switch {
		case s.base.Scheme != to.scheme:
		case s.isPackageRequest(r):
			rank = []int{1, min(len(s.Authorization()), 1), len(s.base.Path)}
		case s.file.MatchString(pathBelow("/", r.URL)): // gets no token, but may redirect to a download host
			rank = []int{0}
		}
		if slices.Compare(rank, bestRank) > 0 {
			best = s
			bestRank = rank
		}
	}
	return best
}
