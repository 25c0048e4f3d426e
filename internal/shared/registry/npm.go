package registry

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"go.yaml.in/yaml/v3"
)

// npmrc holds the settings that npm, pnpm, bun and yarn 1 share.
type npmrc map[string]string

// npm reads the files itself, because `npm config` hides tokens.
func (s settings) npm(ctx context.Context) []Registry {
	global := s.get("npm_config_globalconfig", "NPM_CONFIG_GLOBALCONFIG")
	if global == "" {
		printed := strings.TrimSpace(s.ask(ctx, question{command: "npm config get globalconfig --global"}))
		global = printed[strings.LastIndex(printed, "\n")+1:] // after any warnings
	}
	rc := npmrc{}
	for _, path := range []string{global, cmp.Or(s.get("npm_config_userconfig", "NPM_CONFIG_USERCONFIG"), s.home(".npmrc"))} {
		for line := range strings.Lines(s.read(path)) {
			if key, value, ok := strings.Cut(line, "="); ok {
				rc[s.expand(strings.TrimSpace(key))] = s.expand(iniValue(value))
			}
		}
	}
	// `npm run` turns the project's .npmrc into variables, all in lower case.
	fromProject := s.get("npm_config_local_prefix") != ""
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		key, ok := strings.CutPrefix(name, "NPM_CONFIG_")
		if !ok && !fromProject {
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
	// Before version 9, a credential without an address was the main registry's.
	found := []Registry{rc.login(rc.loginAt("", Registry{Ecosystem: NPM, URL: rc["registry"]}))}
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
			return strings.HasSuffix(strings.TrimSuffix(other.URL, "/"), place) || strings.HasPrefix(other.URL, "http:"+place+"/")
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
			r = rc.loginAt(place+"/:", rc.loginAt(place+":", r))
		}
	}
	return r
}

func (rc npmrc) loginAt(prefix string, r Registry) Registry {
	user, password, _ := strings.Cut(decode(rc[prefix+"_auth"]), ":")
	if rc[prefix+"_password"] != "" {
		user, password = rc[prefix+"username"], decode(rc[prefix+"_password"])
	}
	return r.withPassword(user, password).WithToken(rc[prefix+"_authToken"])
}

func decode(encoded string) string {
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
			ident = decode(ident)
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
		if server.URL = address; strings.HasPrefix(address, "//") {
			server.URL = "https:" + address
		}
		add(server, Known, "")
	}
	return found
}

func npmVariables(rs []Registry) []string {
	var env, plain []string
	if main := choose(rs, NPM, Main); len(main) > 0 {
		env = append(assign(main[0].URL, "npm_config_registry", "NPM_CONFIG_REGISTRY", "pnpm_config_registry"),
			assign(strings.TrimSuffix(main[0].URL, "/"), "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")...)
	}
	for _, r := range rs {
		if u, ok := r.Address(); ok && r.Ecosystem == NPM && u.Scheme == "http" {
			plain = append(plain, u.Hostname())
		}
	}
	return append(env, assign(strings.Join(plain, ","), "YARN_UNSAFE_HTTP_WHITELIST")...)
}

// npmFiles names the scopes. A variable could, but sh would drop it for the @
// in its name.
func npmFiles(rs []Registry, files map[string][]byte) {
	yarn := yarnrc{Scopes: map[string]yarnServer{}}
	for _, r := range choose(rs, NPM, Extra) {
		if scope := strings.TrimPrefix(r.Name, "@"); yarn.Scopes[scope].URL == "" {
			yarn.Scopes[scope] = yarnServer{URL: r.URL}
			files[".npmrc"] = append(files[".npmrc"], r.Name+":registry="+r.URL+"\n"...)
		}
	}
	if len(yarn.Scopes) > 0 {
		files[".yarnrc.yml"], _ = yaml.Marshal(yarn)
	}
}
