package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var composerEcosystem = ecosystem{
	name:     Composer,
	onHost:   composerOnHost,
	defaults: []finder{composerDefault},
	files:    composerFiles,
}

var composerRepository = lazy.Regexp(`(?m)^\[repositories\.\S+\.url\] (https?://\S+)`)

func composerDefault(ctx context.Context, s settings) []Registry {
	call := toolCall{command: "composer --no-interaction config --global --list"}
	return s.printedBy(ctx, Composer, call, composerRepository)
}

func composerOnHost(_ context.Context, s settings) []Registry {
	read := func(name string) string {
		if home := s.get("COMPOSER_HOME"); home != "" {
			return s.read(filepath.Join(home, name))
		}
		return cmp.Or(s.read(s.config("composer/"+name)), s.read(s.home(".composer/"+name)))
	}
	logins := gjson.Parse(cmp.Or(s.get("COMPOSER_AUTH"), read("auth.json")))

	var found []Registry
	gjson.Get(read("config.json"), "repositories").ForEach(func(key, repository gjson.Result) bool {
		if repository.Get("type").Str == "composer" {
			name := cmp.Or(repository.Get("name").Str, key.Str, fmt.Sprint("host-", len(found)))
			found = append(found, Registry{Ecosystem: Composer, URL: repository.Get("url").Str, Name: name})
		}
		return true
	})
	// A project names its private repository itself, and the user has only the login for its host.
	for _, host := range logins.Get("[http-basic.@keys,bearer.@keys].@flatten").Array() {
		found = append(found, Registry{Ecosystem: Composer, URL: "https://" + host.Str, Role: Known})
	}
	for i, r := range found {
		if address, ok := r.Address(); ok {
			host := gjson.Escape(address.Host)
			basic := logins.Get("http-basic." + host)
			found[i] = r.withPassword(basic.Get("username").Str, basic.Get("password").Str).
				WithToken(logins.Get("bearer." + host).Str)
		}
	}
	return found
}

func composerFiles(rs []Registry, _ Way) []File {
	type repository struct {
		Type string `json:"type"`
		URL  string `json:"url"`
	}
	var file struct {
		Repositories map[string]repository `json:"repositories"`
		Config       struct {
			OnlyHTTPS bool `json:"secure-http"`
		} `json:"config"`
	}
	file.Repositories = map[string]repository{}
	file.Config.OnlyHTTPS = true
	for _, r := range filter(rs, Composer, Main) {
		file.Repositories[r.Name] = repository{Type: "composer", URL: r.URL}
		file.Config.OnlyHTTPS = file.Config.OnlyHTTPS && strings.HasPrefix(r.URL, "https:")
	}
	if len(file.Repositories) == 0 {
		return nil
	}
	content, _ := json.Marshal(file) // strings always encode
	return []File{{Name: ".composer/config.json", Data: content}}
}
