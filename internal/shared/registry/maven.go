package registry

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// mavenEcosystem is for Gradle too, which reads the same repositories.
var mavenEcosystem = ecosystem{
	name:     Maven,
	onHost:   mavenOnHost,
	defaults: []finder{mavenDefault, gradleDefaults},
	files:    mavenFiles,
}

var (
	offlineError     = lazy.Regexp(`Cannot access \S+ \((https?://[^\s)]+)\)`)
	gradleRepository = lazy.Regexp(`(?m)^repository (\S+)`)
)

// mavenDefault has Maven miss a plugin while it is offline, which makes it name where it would look.
func mavenDefault(ctx context.Context, s settings) []Registry {
	call := toolCall{command: "mvn --batch-mode --offline -Dmaven.repo.local=. ralph-box:question:1:ask"}
	return s.printedBy(ctx, Maven, call, offlineError)
}

func gradleDefaults(ctx context.Context, s settings) []Registry {
	const script = `pluginManagement.repositories.with { [mavenCentral(), gradlePluginPortal(), google()] }
	.each { println "repository $it.url" }
`
	call := toolCall{
		command: "gradle --quiet --offline --no-daemon --gradle-user-home home help",
		files:   map[string]string{"settings.gradle": script},
	}
	return s.printedBy(ctx, Maven, call, gradleRepository)
}

// mavenSettings is Maven's settings.xml.
type mavenSettings struct {
	XMLName  xml.Name          `xml:"settings"`
	Proxies  []mavenProxy      `xml:"proxies>proxy"`
	Servers  []mavenServer     `xml:"servers>server"`
	Mirrors  []mavenRepository `xml:"mirrors>mirror"`
	Profiles []mavenProfile    `xml:"profiles>profile"`
	Active   []string          `xml:"activeProfiles>activeProfile"`
}

type mavenProxy struct {
	ID       string `xml:"id"`
	Protocol string `xml:"protocol"`
	Host     string `xml:"host"`
	Port     string `xml:"port"`
	Except   string `xml:"nonProxyHosts"`
}

type mavenServer struct {
	ID       string `xml:"id"`
	User     string `xml:"username"`
	Password string `xml:"password"`
}

type mavenRepository struct {
	ID       string `xml:"id"`
	URL      string `xml:"url"`
	MirrorOf string `xml:"mirrorOf,omitempty"`
}

type mavenProfile struct {
	ID           string            `xml:"id"`
	IsDefault    bool              `xml:"activation>activeByDefault"`
	Repositories []mavenRepository `xml:"repositories>repository"`
	ForPlugins   []mavenRepository `xml:"pluginRepositories>pluginRepository"`
}

// mirrorsDefault matches a mirrorOf that takes in Maven's default repository.
var mirrorsDefault = lazy.Regexp(`(^|,)(central|(external:)?\*)(,|$)`)

var mavenVariable = lazy.Regexp(`\$\{env\.(\w+)\}`)

// mavenOnHost gives no login for a password that Maven has encrypted.
func mavenOnHost(_ context.Context, s settings) []Registry {
	var file mavenSettings
	_ = decodeXML(s.read(s.home(".m2/settings.xml")), &file)
	expand := func(text string) string {
		return mavenVariable.ReplaceAllStringFunc(strings.TrimSpace(text), func(use string) string {
			return s.get(mavenVariable.FindStringSubmatch(use)[1])
		})
	}

	var found []Registry
	add := func(role Role, name string, repository mavenRepository) {
		r := Registry{Ecosystem: Maven, URL: expand(repository.URL), Role: role, Name: name}
		for _, server := range file.Servers {
			if password := expand(server.Password); server.ID == repository.ID && !strings.HasPrefix(password, "{") {
				r = r.withPassword(expand(server.User), password)
			}
		}
		found = append(found, r)
	}
	for _, mirror := range file.Mirrors {
		add(Main, strings.TrimSpace(mirror.MirrorOf), mirror)
	}
	for _, profile := range file.Profiles {
		role := Known
		if profile.IsDefault || slices.Contains(file.Active, profile.ID) {
			role = Extra
		}
		for _, repository := range slices.Concat(profile.Repositories, profile.ForPlugins) {
			add(role, repository.ID, repository)
		}
	}
	return found
}

// mavenFiles are needed even without a mirror, since Java reads neither the proxy's variables nor HOME.
func mavenFiles(rs []Registry, way Way) []File {
	proxy, _ := url.Parse(way.Proxy)
	if proxy == nil {
		return nil
	}
	const loopback = "localhost|*.localhost|127.*|[::1]"
	properties := []string{"javax.net.ssl.trustStore=" + way.javaTrustStore()}
	var file mavenSettings
	for _, protocol := range []string{"http", "https"} {
		properties = append(properties, protocol+".proxyHost="+proxy.Hostname(), protocol+".proxyPort="+proxy.Port())
		file.Proxies = append(file.Proxies, mavenProxy{protocol, protocol, proxy.Hostname(), proxy.Port(), loopback})
	}

	var gradleScript strings.Builder
	for i, r := range filter(rs, Maven, Main) {
		file.Mirrors = append(file.Mirrors, mavenRepository{fmt.Sprint("mirror-", i), r.URL, cmp.Or(r.Name, "central")})
		if gradleScript.Len() == 0 && mirrorsDefault.MatchString(r.Name) {
			fmt.Fprintf(&gradleScript, gradleMirror, strings.NewReplacer(`'`, "%27", `\`, "%5C").Replace(r.URL))
		}
	}
	profile := mavenProfile{ID: "host", IsDefault: true}
	for _, r := range filter(rs, Maven, Extra) {
		profile.Repositories = append(profile.Repositories, mavenRepository{ID: r.Name, URL: r.URL})
	}
	profile.ForPlugins = profile.Repositories
	file.Profiles = []mavenProfile{profile}
	content, _ := xml.Marshal(file) // strings always encode

	const mavenrc = `MAVEN_OPTS="-Duser.home=$HOME -Dmaven.repo.local=$MAVEN_USER_HOME/repository ` +
		`-D%s $MAVEN_OPTS"` + "\n"
	return []File{
		{Name: ".m2/settings.xml", Data: content},
		{Name: ".mavenrc", Data: fmt.Appendf(nil, mavenrc, strings.Join(properties, " -D"))},
		{Name: ".gradle/init.d/mirror.gradle", Data: []byte(gradleScript.String()), InCache: true},
		{
			Name:    ".gradle/gradle.properties",
			Data:    []byte("org.gradle.daemon=false\nsystemProp." + strings.Join(properties, "\nsystemProp.") + "\n"),
			InCache: true,
		},
	}
}

// gradleMirror has Gradle use a mirror in place of Maven's default repository.
const gradleMirror = `def redirect = { repositories ->
	repositories.matching { it.name == 'MavenRepo' }.all { it.url = '%s'; it.allowInsecureProtocol = true }
}
beforeSettings { redirect(it.pluginManagement.repositories); redirect(it.dependencyResolutionManagement.repositories) }
allprojects { redirect(buildscript.repositories); redirect(repositories) }
`
