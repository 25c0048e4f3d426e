package registry

import (
	"cmp"
	"context"
	"runtime"
	"strings"
)

var goEcosystem = ecosystem{
	name:      Go,
	onHost:    goOnHost,
	defaults:  []finder{goDefault},
	variables: goVariables,
}

func goOnHost(_ context.Context, s settings) []Registry { return s.withNetrc(s.golang()) }

func goDefault(ctx context.Context, s settings) []Registry {
	proxies, checksums, _ := strings.Cut(s.output(ctx, toolCall{command: "go env GOPROXY GOSUMDB"}), "\n")
	return goRegistries(proxies, checksums)
}

// golang reads what `go env -w` wrote. `go env` would not tell that from the
// defaults, which must not replace a mirror that the image has.
func (s settings) golang() []Registry {
	path := s.config("go/env")
	if runtime.GOOS == "darwin" {
		path = s.home("Library/Application Support/go/env")
	}
	written := settings{env: strings.Split(s.read(cmp.Or(s.get("GOENV"), path)), "\n")}
	get := func(name string) string { return cmp.Or(s.get(name), written.get(name)) }

	found := goRegistries(get("GOPROXY"), get("GOSUMDB"))
	if len(found) > 0 && found[0].Role == Main {
		// The public checksum database knows none of a mirror's private modules.
		for _, name := range []string{"GOPRIVATE", "GONOPROXY", "GONOSUMDB"} {
			found[0].Settings = append(found[0].Settings, assign(get(name), name)...)
		}
		if get("GOSUMDB") == "off" {
			found[0].Settings = append(found[0].Settings, "GOSUMDB=off")
		}
	}
	return found
}

// goRegistries takes the values of GOPROXY and GOSUMDB.
func goRegistries(proxies, checksums string) []Registry {
	var found []Registry
	for _, proxy := range strings.FieldsFunc(proxies, func(c rune) bool { return c == ',' || c == '|' }) {
		if r, ok := goRegistry(proxy); ok {
			found = append(found, r)
		}
	}
	// The form is NAME[+KEY] [URL].
	if words := strings.Fields(checksums); len(words) > 0 {
		address, _, _ := strings.Cut(words[0], "+")
		if len(words) > 1 {
			address = words[1]
		}
		if r, ok := goRegistry(address); ok {
			r.Role = Checksums
			r.Name = words[0]
			found = append(found, r)
		}
	}
	return found
}

func goRegistry(address string) (Registry, bool) {
	r := Registry{Ecosystem: Go, URL: strings.TrimSpace(address)}
	if strings.ContainsAny(r.URL, ".:") && !strings.Contains(r.URL, ":/") {
		r.URL = "https://" + r.URL
	}
	_, ok := r.Address()
	return r, ok
}

func goVariables(rs []Registry) []string {
	var env []string
	if proxies := joinURLs(filter(rs, Go, Main), ","); proxies != "" {
		env = append(env, "GOPROXY="+proxies)
	}
	for _, r := range filter(rs, Go, Checksums) {
		// Given an address, go no longer asks the proxy for the checksums first.
		if name, _, _ := strings.Cut(r.Name, "+"); r.URL == "https://"+name {
			env = append(env, "GOSUMDB="+r.Name)
		} else {
			env = append(env, "GOSUMDB="+r.Name+" "+r.URL)
		}
	}
	return env
}
