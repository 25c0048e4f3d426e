package registry

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

func describe(rs []Registry) string {
	var lines []string
	for _, r := range rs {
		words := strings.Fields(fmt.Sprintln(r.Ecosystem, r.Role, r.Name, r.URL, r.Authorization()))
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func contents(files []File) (all [][]byte) {
	for _, file := range files {
		all = append(all, file.Data)
	}
	return all
}

func TestOnHost(t *testing.T) {
	for name, c := range map[string]struct {
		files     testkit.Files
		env       []string
		want      []string
		variables []string
		inFiles   []string
	}{
		"nothing set": {},
		"npm": {
			files: testkit.Files{".npmrc": `registry = "https://old.test/"
; registry=https://comment.test/
@a:registry=https://r.test/a/ ; the team's
@b:registry=https://r.test/ab
//r.test/a/:_authToken=${TOKEN}
//r.test/ab/:username=me
//r.test/ab/:_password=c2VjcmV0
//only.test/:_auth=bWU6c2VjcmV0
//unset.test/:_authToken=${UNSET}
`},
			env: []string{"TOKEN=secret", "NPM_CONFIG_REGISTRY=http://r.test:4873"},
			want: []string{"npm http://r.test:4873", "npm extra @a https://r.test/a/ Bearer secret",
				"npm extra @b https://r.test/ab Basic bWU6c2VjcmV0", "npm known https://only.test/ Basic bWU6c2VjcmV0"},
			variables: []string{"npm_config_registry=http://r.test:4873", "YARN_UNSAFE_HTTP_WHITELIST=r.test"},
		},
		"under npm run": {
			env: []string{"npm_config_local_prefix=/project", "npm_config_registry=https://project.test"},
		},
		"yarn": {
			files: testkit.Files{
				".yarnrc.yml": "npmScopes:\n  a:\n    npmRegistryServer: https://r.test\n" +
					"    npmAuthToken: ${UNSET:-secret}\n",
			},
			want: []string{"npm extra @a https://r.test Bearer secret"},
		},
		"pip": {
			files: testkit.Files{
				".config/pip/pip.conf": "[global]\nindex_url = https://me:secret@r.test/simple\nextra-index-url =\n" +
					"  http://a.test/simple\n  /wheels\n  https://b.test/simple\n",
				".netrc": "machine a.test\n login me\n password secret\ndefault login all password all\n",
			},
			want: []string{"python pip https://r.test/simple Basic bWU6c2VjcmV0",
				"python extra pip http://a.test/simple Basic bWU6c2VjcmV0", "python extra pip https://b.test/simple"},
			variables: []string{
				"PIP_INDEX_URL=https://r.test/simple",
				"PIP_EXTRA_INDEX_URL=http://a.test/simple https://b.test/simple",
				"PIP_TRUSTED_HOST=a.test",
			},
		},
		"uv": {
			env: []string{
				"UV_DEFAULT_INDEX=our-own=https://r.test/simple",
				"UV_INDEX_OUR_OWN_USERNAME=me",
				"UV_INDEX_OUR_OWN_PASSWORD=secret",
			},
			want:      []string{"python uv https://r.test/simple Basic bWU6c2VjcmV0"},
			variables: []string{"UV_DEFAULT_INDEX=https://r.test/simple"},
		},
		"go": {
			env: []string{
				"GOPROXY=https://me:secret@r.test|b.test/go,file:///cache,direct",
				"GOSUMDB=sum.test+key https://r.test/sum",
				"GONOSUMDB=corp.test",
			},
			want: []string{
				"go https://r.test Basic bWU6c2VjcmV0",
				"go https://b.test/go",
				"go checksums sum.test+key https://r.test/sum",
			},
			variables: []string{
				"GOPROXY=https://r.test,https://b.test/go",
				"GOSUMDB=sum.test+key https://r.test/sum",
				"GONOSUMDB=corp.test",
			},
		},
		"cargo": {
			files: testkit.Files{
				".cargo/config.toml": "[source.crates-io]\nreplace-with = 'm'\n[source.m]\n" +
					"registry = 'sparse+https://r.test/m/'\n[registries.git]\nindex = 'https://git.test/index'\n",
			},
			env: []string{
				"CARGO_REGISTRIES_OUR_OWN_INDEX=sparse+https://r.test/own/",
				"CARGO_REGISTRIES_OUR_OWN_TOKEN=Bearer secret",
			},
			want: []string{"cargo m https://r.test/m/", "cargo extra our-own https://r.test/own/ Bearer secret"},
		},
		"maven": {
			files: testkit.Files{".m2/settings.xml": "\ufeff" + `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="urn:example:settings">
<servers><server><id>m</id><username>me</username><password>${env.TOKEN}</password></server>
<server><id>own</id><username>me</username><password>{encrypted=}</password></server></servers>
<mirrors><mirror><id>m</id><mirrorOf>*,!own</mirrorOf><url>https://r.test/all</url></mirror></mirrors>
<profiles><profile><id>on</id><repositories><repository><id>own</id><url>https://r.test/own</url></repository>
</repositories></profile><profile><id>off</id><repositories><repository><id>m</id><url>https://r.test/off</url>
</repository></repositories></profile></profiles><activeProfiles><activeProfile>on</activeProfile></activeProfiles>
</settings>`},
			env: []string{"TOKEN=secret"},
			want: []string{"maven *,!own https://r.test/all Basic bWU6c2VjcmV0", "maven extra own https://r.test/own",
				"maven known m https://r.test/off Basic bWU6c2VjcmV0"},
			inFiles: []string{"<url>https://r.test/all</url><mirrorOf>*,!own</mirrorOf>", "<id>own</id>"},
		},
		"nuget": {
			files: testkit.Files{nugetFile: `<configuration>
<packageSources><clear/><add key="our feed" value="https://r.test/v3/index.json"/><add key="f" value="/feed"/>
</packageSources><packageSourceCredentials><our_x0020_feed><add key="Username" value="me"/>
<add key="ClearTextPassword" value="%TOKEN%"/></our_x0020_feed></packageSourceCredentials></configuration>`},
			env:     []string{"TOKEN=secret"},
			want:    []string{"nuget our feed https://r.test/v3/index.json Basic bWU6c2VjcmV0"},
			inFiles: []string{`key="our feed" value="https://r.test/v3/index.json"`},
		},
		"bundler": {
			files: testkit.Files{".bundle/config": "---\nBUNDLE_MIRROR__ALL: https://r.test/gems\n" +
				"BUNDLE_BUILD__PG: --with-secret\nBUNDLE_GITHUB__COM: secret\nBUNDLE_R__TEST: me:secret\n"},
			env: []string{"BUNDLE_OUR___OWN__TEST=me:secret"},
			want: []string{"gems BUNDLE_MIRROR__ALL https://r.test/gems Basic bWU6c2VjcmV0",
				"gems known https://our-own.test Basic bWU6c2VjcmV0", "gems known https://r.test Basic bWU6c2VjcmV0"},
			inFiles: []string{"BUNDLE_MIRROR__ALL: https://r.test/gems"},
		},
		"composer": {
			files: testkit.Files{
				".config/composer/config.json": `{"repositories": {
"own": {"type": "composer", "url": "https://r.test/php"},
					"git": {"type": "vcs", "url": "https://git.test/a"}}}`,
				".config/composer/auth.json": `{"http-basic": {"r.test": {"username": "me", "password": "secret"}},
					"bearer": {"b.test": "secret"}, "github-oauth": {"git.test": "secret"}}`,
			},
			want: []string{"composer own https://r.test/php Basic bWU6c2VjcmV0",
				"composer known https://r.test Basic bWU6c2VjcmV0", "composer known https://b.test Bearer secret"},
			inFiles: []string{`"own":{"type":"composer","url":"https://r.test/php"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			c.files.Write(t, home)
			found := OnHost(t.Context(), append(c.env, "HOME="+home), Ecosystems())
			testkit.Equal(t, "registries", describe(found), strings.Join(c.want, "\n"))
			testkit.Contains(t, strings.Join(Variables(found), "\n"), c.variables...)
			files := fmt.Sprintf("%s", contents(Way{Proxy: "http://127.0.0.1:3128"}.Files(Ecosystems(), found)))
			testkit.Contains(t, files, c.inFiles...)
			if c.want == nil {
				testkit.Equal(t, "variables", len(Variables(found)), 0)
			}
			encoded, err := json.Marshal(found)
			testkit.Must(t, err)
			printed := fmt.Sprintf("%s %+v %s %s", encoded, found, Variables(found), files)
			testkit.Lacks(t, printed, "secret", "bWU6")
		})
	}
}

func TestOnHostKeepsOutOfTheProject(t *testing.T) {
	outside := t.TempDir()
	testkit.Files{
		"npmrc":   "registry=https://global.test\n",
		"linked":  "[global]\nindex-url = https://linked.test\n",
		"bin/npm": "#!/bin/sh\necho a warning >&2; echo " + outside + "/npmrc",
	}.Write(t, outside)
	project := testkit.NewRepo(t, testkit.Files{
		".npmrc":             "registry=https://project.test\n",
		".cargo/config.toml": "registries.a.index = 'sparse+https://project.test'\n",
		"bin/npm":            "#!/bin/sh\necho " + outside + "/linked",
	})
	testkit.Must(t, os.Symlink(outside+"/linked", project+"/pip.conf"), os.Symlink(project, outside+"/alias"))
	t.Chdir(filepath.Join(project, "bin"))
	found := OnHost(t.Context(), []string{
		"PATH=.:" + project + "/bin:" + outside + "/bin", "NPM_CONFIG_USERCONFIG=" + project + "/.npmrc",
		"CARGO_HOME=" + outside + "/alias/.cargo", "PIP_CONFIG_FILE=" + project + "/pip.conf",
	}, Ecosystems())
	testkit.Equal(t, "registries", describe(found), "npm https://global.test")
}
