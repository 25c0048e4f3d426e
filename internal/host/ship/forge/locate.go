package forge

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A service is a kind of forge, and the variables that lead to it.
type service struct {
	name, publicHost, publicAPI string
	apiVariable, hostVariable   string
	apiPath                     string // where the API is on a self-hosted server
	tokenVariables              []string
	permissions                 string // the permissions that a token needs, in words
	open                        func(access) (Forge, error)
}

var services = []service{
	{
		name: "GitHub", publicHost: "github.com", publicAPI: "https://api.github.com",
		apiVariable: "GITHUB_API_URL", tokenVariables: []string{"GITHUB_TOKEN", "GH_TOKEN"}, open: openGitHub,
		permissions: "write access to pull requests; " +
			"in Actions, the repository's settings must also allow it to create them",
	},
	{ // As in the gh CLI, an enterprise host has a token of its own and never gets those above.
		name: "GitHub Enterprise", hostVariable: "GH_HOST", apiPath: "/api/v3",
		tokenVariables: []string{"GH_ENTERPRISE_TOKEN"}, open: openGitHub, permissions: "write access to pull requests",
	},
	{
		name: "GitLab", publicHost: "gitlab.com", publicAPI: "https://gitlab.com/api/v4",
		apiVariable: "CI_API_V4_URL", hostVariable: "GITLAB_HOST", apiPath: "/api/v4",
		tokenVariables: []string{"GITLAB_TOKEN"}, open: openGitLab,
		permissions: "the api scope; CI_JOB_TOKEN cannot create merge requests",
	},
}

// Tokens returns the forges' tokens that are set in the environment.
func Tokens() []string {
	var tokens []string
	for _, s := range services {
		tokens = append(tokens, s.tokens()...)
	}
	return tokens
}

// WithoutTokens returns an environment without the forges' tokens.
func WithoutTokens(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(services, func(s service) bool { return slices.Contains(s.tokenVariables, name) })
	})
}

func (s service) tokens() []string {
	var tokens []string
	for _, name := range s.tokenVariables {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// namedAPI returns the API's address as the environment names it, or "".
func (s service) namedAPI() string {
	if api := os.Getenv(s.apiVariable); api != "" {
		return api
	}
	host := strings.Trim(strings.TrimPrefix(os.Getenv(s.hostVariable), "https://"), "/")
	isPublic := slices.ContainsFunc(services, func(other service) bool { return other.publicHost == host })
	if host == "" || isPublic {
		return ""
	}
	return "https://" + host + s.apiPath
}

// variable returns the environment variable that names the API.
func (s service) variable() string { return cmp.Or(s.apiVariable, s.hostVariable) }

// serves reports whether a remote's host belongs to the service.
func (s service) serves(host string) bool {
	if s.publicHost != "" && strings.HasSuffix("."+host, "."+s.publicHost) {
		return true
	}
	api, err := url.Parse(s.namedAPI())
	return err == nil && strings.TrimPrefix(api.Hostname(), "api.") == host
}

// remoteAddress matches a URL, or ssh's short form, and gives its host and path.
var remoteAddress = lazy.Regexp(`^(?:\w+://(?:[^/]*@)?([^/:@]+)(?::\d+)?/|(?:[^/@:]+@)?([^/:@]+):/?)` +
	`([^/:@]+/[^:@?#]+?)(?:\.git)?/?$`)

// ForRemote returns the forge of a remote, given the forms of its address. It sends no request.
// Without a Wait, a rate limit is an error.
func ForRemote(addresses []string, wait Wait) (Forge, error) {
	a, err := locate(addresses)
	if err != nil {
		return nil, err
	}
	a.limiter = &limiter{wait: wait}
	return a.open(a)
}

func locate(addresses []string) (access, error) {
	cause := "the remote is not on a forge"
	// An ssh alias says nothing of the forge. If the environment names just one API, an unknown host goes to it.
	named := slices.DeleteFunc(slices.Clone(services), func(s service) bool { return s.namedAPI() == "" })
	for _, address := range addresses {
		match := remoteAddress.FindStringSubmatch(address)
		if match == nil {
			continue
		}
		host := strings.ToLower(match[1] + match[2])
		if i := slices.IndexFunc(services, func(s service) bool { return s.serves(host) }); i >= 0 {
			return services[i].accessTo(match[3])
		}
		if len(named) == 1 {
			return named[0].accessTo(match[3])
		}
		cause = "the remote's host " + host + " is not known as GitHub or GitLab"
	}
	return access{}, problem.Usage("%s", cause).
		WithFix("use a remote on one of them; for a server of your own, set GITHUB_API_URL or CI_API_V4_URL")
}

// isSafeForToken reports whether an address has no login in it, and is https or on this machine.
func isSafeForToken(api *url.URL) bool {
	if api.Host == "" || api.User != nil {
		return false
	}
	return api.Scheme == "https" || api.Scheme == "http" && isLoopback(api)
}

func isLoopback(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

func (s service) accessTo(project string) (access, error) {
	api, err := url.Parse(strings.TrimRight(cmp.Or(s.namedAPI(), s.publicAPI), "/"))
	if err != nil || !isSafeForToken(api) {
		return access{}, problem.Usage("the address of %s's API is not safe for a token", s.name).
			WithFix("set %s to an https address with no login in it", s.variable())
	}
	tokens := s.tokens()
	if len(tokens) == 0 {
		return access{}, problem.Usage("there is no token for %s", s.name).
			WithFix("set %s to one that has %s", strings.Join(s.tokenVariables, " or "), s.permissions)
	}
	return access{service: s, api: api.String(), project: project, token: tokens[0]}, nil
}
