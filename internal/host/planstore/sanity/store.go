// Package sanity keeps a plan in a Sanity document.
//
// Runs and commands work on a mirror, an ordinary plan file. The store keeps
// the results that it last saw in Sanity, so what Sanity lacks is always the
// difference between the two, whatever failed or was killed in between.
//
// The caller lets one Sync run at a time, and keeps the mirror from changing
// until it has written the merged one.
package sanity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/config"
)

var (
	projectID   = lazy.Regexp(`^[a-zA-Z0-9][a-zA-Z0-9-]{0,62}$`)
	datasetName = lazy.Regexp(`^~?[a-z0-9][a-z0-9_-]{0,63}$`) // ~ marks an alias
	documentID  = lazy.Regexp(`^\w[\w.-]{0,127}$`)
	headerValue = lazy.Regexp(`^[!-~]+$`)
)

// Store is one plan in Sanity, with its local files.
type Store struct {
	settings config.Sanity
	dir      folder.Dir
}

// Open checks the settings and makes the store's folder in dir. It sends no request.
func Open(settings config.Sanity, dir folder.Dir) (*Store, error) {
	if err := validate(settings); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("sanity/%s-%s", settings.Project, digest(settings.Project, settings.Dataset, settings.Document))
	own, err := filepath.Abs(dir.Path(name))
	if err == nil {
		err = os.MkdirAll(own, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make a folder for the plan from Sanity: %w", err)
	}
	return &Store{settings: settings, dir: folder.Dir(own)}, nil
}

// validate checks the settings. Its errors quote no value, since a token may have been put in the wrong variable.
func validate(s config.Sanity) error {
	switch {
	case !projectID.MatchString(s.Project):
		return problem.Usage("the Sanity project id is missing or malformed").
			WithFix("set SANITY_PROJECT_ID to the letters and digits that sanity.io/manage shows for the project")
	case !headerValue.MatchString(s.Token):
		return problem.Usage("the Sanity token is missing or malformed").WithFix(tokenFix)
	case !datasetName.MatchString(s.Dataset):
		return problem.Usage("the Sanity dataset's name is missing or malformed").
			WithFix("set SANITY_DATASET to a name of lower-case letters, digits, - and _, such as production")
	case s.Document != "" && !documentID.MatchString(s.Document):
		return problem.Usage("the Sanity document id is malformed").
			WithFix("set SANITY_DOCUMENT_ID to the document's _id, or unset it to use the first %s", projectType)
	case strings.HasPrefix(s.Document, "drafts."), strings.HasPrefix(s.Document, "versions."):
		return problem.Usage("the Sanity document is a draft").
			WithFix("publish it, and set SANITY_DOCUMENT_ID to the published id")
	}
	return nil
}

// Mirror returns the absolute path of the local plan file.
func (s *Store) Mirror() string { return s.dir.Path("prd.json") }

// Name says where the plan is, for messages.
func (s *Store) Name() string {
	return strings.TrimSuffix("Sanity "+s.settings.Project+"/"+s.settings.Dataset+"/"+s.settings.Document, "/")
}

// find returns the named document, else the one that was used before, else the
// first. Where there is none, the document has no revision.
func (s *Store) find(ctx context.Context, before string) (document, error) {
	if id := cmp.Or(s.settings.Document, before); id != "" {
		if doc, err := s.get(ctx, id); err != nil || doc.exists() || s.settings.Document != "" {
			return doc, err
		}
	}
	return s.first(ctx)
}

// missing returns the error for a document that does not exist.
func (s *Store) missing() error {
	return problem.Usage("there is no published %s document at %s", projectType, s.Name()).
		WithFix("publish one in the Studio, or make one from the plan file with `ralph-box plan push`")
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}
