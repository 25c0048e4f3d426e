package hostfiles

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var copiesFiles = lazy.Regexp(`(?im)^\s*(COPY|ADD)\s`)

// Dockerfile returns the build context of .ralph/Dockerfile, or nil if there is none. The context has the other files
// of .ralph only if the Dockerfile copies files. It never has those that change in every run, or every run would build.
func (l Layout) Dockerfile() (map[string][]byte, error) {
	name := path.Join(Folder, "Dockerfile")
	file, err := l.Project.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, Unreadable(name, err)
	}
	content, _ := text.Decode(file.Data)
	context := map[string][]byte{}
	if copiesFiles.MatchString(content) {
		extras, _ := l.Extras()
		for _, extra := range extras {
			context[strings.TrimPrefix(extra.Name, Folder+"/")] = extra.Data
		}
		delete(context, "config.yaml")
		delete(context, "config.yml")
	}
	context["Dockerfile"] = []byte(content)
	return context, nil
}
