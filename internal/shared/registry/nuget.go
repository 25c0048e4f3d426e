package registry

import (
	"cmp"
	"context"
	"encoding/xml"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

const nugetFile = ".nuget/NuGet/NuGet.Config"

var nugetEcosystem = ecosystem{
	name:     NuGet,
	onHost:   nugetOnHost,
	defaults: []finder{nugetDefault},
	files:    nugetFiles,
}

var nugetSource = lazy.Regexp(`(?m)^E\w* (https?://\S+)`)

func nugetDefault(ctx context.Context, s settings) []Registry {
	return s.printedBy(ctx, NuGet, toolCall{command: "dotnet nuget list source --format short"}, nugetSource)
}

type nugetConfig struct {
	XMLName xml.Name       `xml:"configuration"`
	Sources []nugetSetting `xml:"packageSources>add"`
	Logins  *struct {
		BySource []nugetLogin `xml:",any"`
	} `xml:"packageSourceCredentials"`
}

type nugetSetting struct {
	Key       string `xml:"key,attr"`
	Value     string `xml:"value,attr"`
	AllowHTTP bool   `xml:"allowInsecureConnections,attr,omitempty"`
}

type nugetLogin struct {
	XMLName  xml.Name
	Settings []nugetSetting `xml:"add"`
}

var nugetVariable = lazy.Regexp(`%(\w+)%`)

func nugetOnHost(_ context.Context, s settings) []Registry {
	var file nugetConfig
	_ = decodeXML(s.read(s.home(nugetFile)), &file)
	var found []Registry
	for _, source := range file.Sources {
		r := Registry{Ecosystem: NuGet, URL: source.Value, Name: source.Key}
		login := file.login(source.Key)
		expand := func(key string) string {
			return nugetVariable.ReplaceAllStringFunc(login[key], func(use string) string {
				return cmp.Or(s.get(strings.Trim(use, "%")), use)
			})
		}
		found = append(found, r.withPassword(expand("username"), expand("cleartextpassword")))
	}
	return found
}

// login returns a source's credentials by their keys in lower case.
func (c nugetConfig) login(source string) map[string]string {
	values := map[string]string{}
	if c.Logins == nil {
		return values
	}
	for _, login := range c.Logins.BySource {
		if strings.ReplaceAll(login.XMLName.Local, "_x0020_", " ") == source {
			for _, setting := range login.Settings {
				values[strings.ToLower(setting.Key)] = setting.Value
			}
		}
	}
	return values
}

// nugetFiles writes none without sources of the user's, so that NuGet writes its own default.
func nugetFiles(rs []Registry, _ Way) []File {
	var file nugetConfig
	for _, r := range filter(rs, NuGet, Main) {
		file.Sources = append(file.Sources, nugetSetting{r.Name, r.URL, strings.HasPrefix(r.URL, "http:")})
	}
	if file.Sources == nil {
		return nil
	}
	content, _ := xml.Marshal(file) // strings always encode
	return []File{{Name: nugetFile, Data: content}}
}
