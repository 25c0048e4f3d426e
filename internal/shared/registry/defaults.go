package registry

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// Defaults asks the tools on env's PATH which registries they would use. It is
// for a fresh box, before any of the project's code has run, and needs no
// network.
func Defaults(ctx context.Context, env []string) []Registry {
	s := settings{env: env}
	sources := []func(context.Context) []Registry{s.npmDefault, s.yarnDefault, s.pythonDefault, s.goDefault, s.cargoDefault}
	found := make([][]Registry, len(sources))
	var asking sync.WaitGroup
	for i, source := range sources {
		asking.Go(func() { found[i] = source(ctx) })
	}
	asking.Wait()
	return tidy(slices.Concat(found...))
}

// Each pattern's group is a registry's address.
var (
	aloneOnLine = lazy.Regexp(`(?m)^(https?://\S+)$`)
	npmListing  = lazy.Regexp(`"(?:@[^"]+:)?registry": "([^"]+)"`)
	unreachable = lazy.Regexp(`can't reach (https?://[^/\s]+)`)
	indexHelp   = lazy.Regexp(`(?i)package\s+index\s+\((?:by\s+)?default:?\s+<?(https?://[^\s>)]+)`)
)

func (s settings) npmDefault(ctx context.Context) []Registry {
	if found := s.says(ctx, NPM, "npm config list --global --json", npmListing); found != nil {
		return found
	}
	if found := s.says(ctx, NPM, "pnpm config get registry", aloneOnLine); found != nil {
		return found
	}
	return s.tries(ctx, NPM, question{command: "bun add --no-cache ralph-box", files: map[string]string{"package.json": "{}"}})
}

// yarnDefault also learns where corepack gets yarn, which is from one host for
// version 1 and from another since. The first is yarn's default registry too,
// which a yarn that is not yet downloaded cannot say.
func (s settings) yarnDefault(ctx context.Context) []Registry {
	var classic, modern []Registry
	var asking sync.WaitGroup
	asking.Go(func() { classic = s.says(ctx, NPM, "corepack yarn@1.0.0 --version", unreachable) })
	asking.Go(func() { modern = s.says(ctx, NPM, "corepack yarn@3.0.0 --version", unreachable) })
	found := s.says(ctx, NPM, "yarn config get registry", aloneOnLine)
	if found == nil {
		found = s.says(ctx, NPM, "yarn config get npmRegistryServer", aloneOnLine)
	}
	asking.Wait()
	return slices.Concat(found, classic, modern)
}

func (s settings) pythonDefault(ctx context.Context) []Registry {
	configured := slices.Concat(s.pip(), s.uv())
	for _, command := range []string{"pip install --help", "pip3 install --help", "uv help pip install", "python3 -m pip install --help"} {
		if found := s.says(ctx, Python, command, indexHelp); found != nil {
			return append(found, configured...)
		}
	}
	return configured
}

func (s settings) goDefault(ctx context.Context) []Registry {
	proxies, checksums, _ := strings.Cut(s.ask(ctx, question{command: "go env GOPROXY GOSUMDB"}), "\n")
	return goRegistries(proxies, checksums)
}

func (s settings) cargoDefault(ctx context.Context) []Registry {
	const manifest = `package = { name = "question", version = "0.0.0" }
lib = { path = "lib.rs" }
dependencies = { ralph-box = "1" }
`
	q := question{command: "cargo generate-lockfile", files: map[string]string{"Cargo.toml": manifest}}
	return append(s.tries(ctx, Cargo, q), s.cargo()...)
}

// says finds registries in what a tool prints.
func (s settings) says(ctx context.Context, ecosystem Ecosystem, command string, pattern lazy.Pattern) []Registry {
	var found []Registry
	for _, match := range pattern.FindAllStringSubmatch(s.ask(ctx, question{command: command}), -1) {
		found = append(found, Registry{Ecosystem: ecosystem, URL: match[1]})
	}
	return found
}

// tries is for a tool that cannot say: it gets a proxy that refuses, and notes
// what it was asked for.
func (s settings) tries(ctx context.Context, ecosystem Ecosystem, q question) []Registry {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil
	}
	first := make(chan string, 1)
	server := http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address := "http://" + r.Host
		if r.Method == http.MethodConnect {
			address = "https://" + strings.TrimSuffix(r.Host, ":443")
		}
		select {
		case first <- address:
		default:
		}
		w.WriteHeader(http.StatusForbidden)
	})}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	defer serving.Wait()
	defer server.Close()

	q.env = slices.Concat(
		assign("http://"+listener.Addr().String(), "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "CARGO_HTTP_PROXY"),
		[]string{"NO_PROXY=", "no_proxy=", "CARGO_NET_RETRY=0", "CARGO_NET_OFFLINE=false"})
	s.ask(ctx, q)
	select {
	case address := <-first:
		return []Registry{{Ecosystem: ecosystem, URL: address}}
	default:
		return nil
	}
}
