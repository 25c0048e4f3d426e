package registry

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var npmEcosystem = ecosystem{
	name:      NPM,
	onHost:    npmOnHost,
	defaults:  []finder{npmDefault, yarnDefault},
	variables: npmVariables,
	files:     npmFiles,
}

func npmOnHost(ctx context.Context, s settings) []Registry {
	return append(s.npm(ctx), s.yarn()...)
}

// Each pattern's group is a registry's address.
var (
	aloneOnLine = lazy.Regexp(`(?m)^(https?://\S+)$`)
	npmListing  = lazy.Regexp(`"(?:@[^"]+:)?registry": "([^"]+)"`)
	unreachable = lazy.Regexp(`can't reach (https?://[^/\s]+)`)
)

func npmDefault(ctx context.Context, s settings) []Registry {
	if found := s.printedBy(ctx, NPM, toolCall{command: "npm config list --global --json"}, npmListing); found != nil {
		return found
	}
	if found := s.printedBy(ctx, NPM, toolCall{command: "pnpm config get registry"}, aloneOnLine); found != nil {
		return found
	}
	bun := toolCall{command: "bun add --no-cache ralph-box", files: map[string]string{"package.json": "{}"}}
	return s.contactedBy(ctx, NPM, bun)
}

// yarnDefault also learns where corepack gets yarn, which is from one host for
// version 1 and from another since. The first is yarn's default registry too,
// which a yarn that is not yet downloaded cannot say.
func yarnDefault(ctx context.Context, s settings) []Registry {
	var classic, modern []Registry
	var running sync.WaitGroup
	running.Go(func() {
		classic = s.printedBy(ctx, NPM, toolCall{command: "corepack yarn@1.0.0 --version"}, unreachable)
	})
	running.Go(func() {
		modern = s.printedBy(ctx, NPM, toolCall{command: "corepack yarn@3.0.0 --version"}, unreachable)
	})
	found := s.printedBy(ctx, NPM, toolCall{command: "yarn config get registry"}, aloneOnLine)
	if found == nil {
		found = s.printedBy(ctx, NPM, toolCall{command: "yarn config get npmRegistryServer"}, aloneOnLine)
	}
	running.Wait()
	return slices.Concat(found, classic, modern)
}

// npmrc holds the settings that npm, pnpm, bun and yarn 1 share.
type npmrc map[string]string

// npm reads npm's files and variables itself, because `npm config` hides tokens.
func (s settings) npm(ctx context.Context) []Registry {
	userFile := cmp.Or(s.get("npm_config_userconfig", "NPM_CONFIG_USERCONFIG"), s.home(".npmrc"))
	rc := npmrc{}
	for _, path := range []string{s.npmGlobalFile(ctx), userFile} {
		for line := range strings.Lines(s.read(path)) {
			if key, value, ok := strings.Cut(line, "="); ok {
				rc[s.expand(strings.TrimSpace(key))] = s.expand(iniValue(value))
			}
		}
	}
	// `npm run` turns the project's .npmrc into variables, all in lower case. Those are not the user's own.
	underNPMRun := s.get("npm_config_local_prefix") != ""
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		key, ok := strings.CutPrefix(name, "NPM_CONFIG_")
		if !ok && !underNPMRun {
			key, ok = strings.CutPrefix(name, "npm_config_")
		}
		if !strings.HasPrefix(key, "//") {
			key = strings.ToLower(key)
		}
		if ok && value != "" {
			rc[key] = value
		}
	}
	return rc.registries()
}

func (s settings) npmGlobalFile(ctx context.Context) string {
	if path := s.get("npm_config_globalconfig", "NPM_CONFIG_GLOBALCONFIG"); path != "" {
		return path
	}
	printed := strings.TrimSpace(s.output(ctx, toolCall{command: "npm config get globalconfig --global"}))
	return printed[strings.LastIndex(printed, "\n")+1:] // after any warnings
}

// iniValue returns a value without its quotes or its comment.
func iniValue(raw string) string {
	value := strings.TrimSpace(raw)
	if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
		value, _, _ = strings.Cut(value[1:], value[:1])
	} else if comment := strings.IndexAny(value, ";#"); comment >= 0 {
		value = strings.TrimSpace(value[:comment])
	}
	return value
}

var reference = lazy.Regexp(`\$\{(\w+)(?:\?|:?-([^}]*))?\}`)

// expand fills in ${NAME}, npm's ${NAME?} and yarn's ${NAME:-fallback}.
func (s settings) expand(value string) string {
	return reference.ReplaceAllStringFunc(value, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		return cmp.Or(s.get(parts[1]), parts[2])
	})
}

func (rc npmrc) registries() []Registry {
	// Before npm 9, a credential without an address was the main registry's.
	main := rc.loginAt("", Registry{Ecosystem: NPM, URL: rc["registry"]})
	found := []Registry{rc.login(main)}
	keys := slices.Sorted(maps.Keys(rc))
	for _, key := range keys {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") {
			found = append(found, rc.login(Registry{Ecosystem: NPM, URL: rc[key], Role: Extra, Name: scope}))
		}
	}
	// Often the user has only the token, and the project says what it is for.
	for _, key := range keys {
		if !strings.HasPrefix(key, "//") {
			continue
		}
		place := strings.TrimSuffix(key[:max(strings.LastIndex(key, ":"), 0)], "/")
		r := rc.login(Registry{Ecosystem: NPM, URL: "https:" + place + "/", Role: Known})
		covered := slices.ContainsFunc(found, func(other Registry) bool {
			return strings.HasSuffix(strings.TrimSuffix(other.URL, "/"), place) ||
				strings.HasPrefix(other.URL, "http:"+place+"/")
		})
		if r.credential != nil && !covered {
			found = append(found, r)
		}
	}
	return found
}

// login adds the credential whose address is the longest start of r's.
func (rc npmrc) login(r Registry) Registry {
	if u, ok := r.Address(); ok {
		parts := strings.Split(strings.TrimSuffix(u.Host+u.EscapedPath(), "/"), "/")
		for i := range parts {
			place := "//" + strings.Join(parts[:i+1], "/")
			r = rc.loginAt(place+":", r)
			r = rc.loginAt(place+"/:", r)
		}
	}
	return r
}

// loginAt adds the credential whose keys start with prefix, if there is one.
func (rc npmrc) loginAt(prefix string, r Registry) Registry {
	user, password, _ := strings.Cut(decodeBase64(rc[prefix+"_auth"]), ":")
	if rc[prefix+"_password"] != "" {
		user = rc[prefix+"username"]
		password = decodeBase64(rc[prefix+"_password"])
	}
	return r.withPassword(user, password).WithToken(rc[prefix+"_authToken"])
}

func decodeBase64(encoded string) string {
	data, _ := base64.StdEncoding.DecodeString(encoded)
	return string(data)
}

// yarnrc is the settings file of yarn 2 and later.
type yarnrc struct {
	Main       yarnServer            `yaml:",inline"`
	Scopes     map[string]yarnServer `yaml:"npmScopes,omitempty"`
	Registries map[string]yarnServer `yaml:"npmRegistries,omitempty"`
}

type yarnServer struct {
	URL   string `yaml:"npmRegistryServer,omitempty"`
	Token string `yaml:"npmAuthToken,omitempty"`
	Ident string `yaml:"npmAuthIdent,omitempty"`
}

func (s settings) yarn() []Registry {
	var rc yarnrc
	_ = yaml.Unmarshal([]byte(s.read(s.home(".yarnrc.yml"))), &rc)
	rc.Main.URL = cmp.Or(s.get("YARN_NPM_REGISTRY_SERVER"), rc.Main.URL)
	rc.Main.Token = cmp.Or(s.get("YARN_NPM_AUTH_TOKEN"), rc.Main.Token)

	var found []Registry
	add := func(server yarnServer, role Role, name string) {
		ident := s.expand(server.Ident)
		if !strings.Contains(ident, ":") {
			ident = decodeBase64(ident)
		}
		user, password, _ := strings.Cut(ident, ":")
		r := Registry{Ecosystem: NPM, URL: s.expand(server.URL), Role: role, Name: name}
		found = append(found, r.withPassword(user, password).WithToken(s.expand(server.Token)))
	}
	add(rc.Main, Main, "")
	for _, scope := range slices.Sorted(maps.Keys(rc.Scopes)) {
		add(rc.Scopes[scope], Extra, "@"+scope)
	}
	for _, address := range slices.Sorted(maps.Keys(rc.Registries)) {
		server := rc.Registries[address]
		server.URL = address
		if strings.HasPrefix(address, "//") {
			server.URL = "https:" + address
		}
		add(server, Known, "")
	}
	return found
}

func npmVariables(rs []Registry) []string {
	var env []string
	if main := filter(rs, NPM, Main); len(main) > 0 {
		address := main[0].URL
		env = slices.Concat(
			assign(address, "npm_config_registry", "NPM_CONFIG_REGISTRY", "pnpm_config_registry"),
			assign(strings.TrimSuffix(address, "/"), "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"))
	}
	var httpHosts []string
	for _, r := range rs {
		if u, ok := r.Address(); ok && r.Ecosystem == NPM && u.Scheme == "http" {
			httpHosts = append(httpHosts, u.Hostname())
		}
	}
	return append(env, assign(strings.Join(httpHosts, ","), "YARN_UNSAFE_HTTP_WHITELIST")...)
}

// npmFiles gives each scope its registry. A variable could do that too, but sh would drop it for the @ in its name.
func npmFiles(rs []Registry, _ Way) []File {
	var npmrc []byte
	yarn := yarnrc{Scopes: map[string]yarnServer{}}
	for _, r := range filter(rs, NPM, Extra) {
		if scope := strings.TrimPrefix(r.Name, "@"); yarn.Scopes[scope].URL == "" {
			yarn.Scopes[scope] = yarnServer{URL: r.URL}
			npmrc = append(npmrc, r.Name+":registry="+r.URL+"\n"...)
		}
	}
	if npmrc == nil {
		return nil
	}
	yarnFile, _ := yaml.Marshal(yarn) // strings always encode
	return []File{{Name: ".npmrc", Data: npmrc}, {Name: ".yarnrc.yml", Data: yarnFile}}
}
