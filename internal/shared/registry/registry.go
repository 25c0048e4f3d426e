// Package registry learns where the package managers get their packages, and
// tells those in a box how to get there. It knows no registry by name: they
// come from the tools and from the user's settings, never from a project.
package registry

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// An Ecosystem is a kind of registry, and the tools that read it.
type Ecosystem string

// The ecosystems.
const (
	NPM      Ecosystem = "npm"
	Python   Ecosystem = "python"
	Go       Ecosystem = "go"
	Cargo    Ecosystem = "cargo"
	Maven    Ecosystem = "maven"
	NuGet    Ecosystem = "nuget"
	Gems     Ecosystem = "gems"
	Composer Ecosystem = "composer"
)

// A Role is what a tool uses a registry for.
type Role string

// The roles.
const (
	Main      Role = ""          // in place of the tool's default
	Extra     Role = "extra"     // beside it: an npm scope, a further index, one of cargo's named registries
	Checksums Role = "checksums" // Go's checksum database
	Known     Role = "known"     // no tool is pointed at it, but a project may be
)

// A Registry is an address that packages come from. Its JSON has no credential.
type Registry struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	URL       string    `json:"url"`
	Role      Role      `json:"role,omitempty"`
	// Name is what the tool's settings call it: npm's scope, the repositories that a Maven mirror stands for, the key
	// of Bundler's mirror, or the one Python tool that the setting is for.
	Name string `json:"name,omitempty"`
	// Settings are NAME=value entries that go with the registry.
	Settings []string `json:"settings,omitempty"`

	credential *credential // a pointer, so that fmt does not print it either
}

type credential struct {
	header  string
	secrets []string
}

// Address returns the parsed URL, if it is one that HTTP can reach.
func (r Registry) Address() (*url.URL, bool) {
	u, err := url.Parse(r.URL)
	return u, err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// WithToken returns r with a bearer token, unless that is empty.
func (r Registry) WithToken(token string) Registry {
	switch {
	case token == "":
	case r.Ecosystem == Cargo: // cargo sends the header as the user wrote it
		r.credential = &credential{token, []string{token[strings.LastIndex(token, " ")+1:]}}
	default:
		r.credential = &credential{"Bearer " + token, []string{token}}
	}
	return r
}

func (r Registry) withPassword(user, password string) Registry {
	if user == "" && password == "" {
		return r
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	if password == "" {
		password = user // a token in the place of a name
	}
	r.credential = &credential{"Basic " + encoded, []string{encoded, password}}
	return r
}

// Authorization returns the header's value, or nothing for a public registry.
func (r Registry) Authorization() string {
	if r.credential == nil {
		return ""
	}
	return r.credential.header
}

// Secrets returns the credential in each form in which it could be printed.
func (r Registry) Secrets() []string {
	if r.credential == nil {
		return nil
	}
	return slices.Clone(r.credential.secrets)
}

// clean moves credentials out of URLs, and drops repeats and all that is not a
// web address, such as a folder or Go's "direct".
func clean(found []Registry) []Registry {
	var kept []Registry
	for _, r := range found {
		r.URL = strings.TrimSpace(r.URL)
		u, ok := r.Address()
		if !ok {
			continue
		}
		password, _ := u.User.Password()
		r = r.withPassword(u.User.Username(), password)
		u.User = nil
		u.RawQuery = ""
		u.Fragment = ""
		r.URL = u.String()
		if !slices.ContainsFunc(kept, r.duplicates) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (r Registry) duplicates(other Registry) bool {
	return r.Ecosystem == other.Ecosystem && r.Role == other.Role && r.Name == other.Name &&
		strings.TrimSuffix(r.URL, "/") == strings.TrimSuffix(other.URL, "/")
}

func filter(rs []Registry, ecosystem Ecosystem, role Role) []Registry {
	isOther := func(r Registry) bool { return r.Ecosystem != ecosystem || r.Role != role }
	return slices.DeleteFunc(slices.Clone(rs), isOther)
}
