package forge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// maxPages bounds the search through a repository's open requests, of which a page has 100.
const maxPages = 20

const seriesStart = "<!-- ralph-box: continues "

// seriesMark returns the hidden comment by which a later run finds the request of a series.
func seriesMark(series string) string {
	if series == "" {
		return ""
	}
	return fmt.Sprintf("\n\n%s%.6x -->", seriesStart, sha256.Sum256([]byte(series)))
}

// IsFromRun reports whether a run has opened the request, and not a person or `ralph-box pr`.
func (r Request) IsFromRun() bool { return strings.Contains(r.Body, seriesStart) }

// FindInSeries returns the open request that an earlier run left to be continued, or
// one whose Number is 0.
func FindInSeries(ctx context.Context, f Forge, series string) (Request, error) {
	open, err := f.ListOpen(ctx)
	for _, request := range open {
		if strings.Contains(request.Body, strings.TrimSpace(seriesMark(series))) {
			return request, nil
		}
	}
	return Request{}, err
}

// CheckMayOpen checks that the token may open requests, without opening one. It asks for a request from a
// branch into itself. Every forge refuses that, and the refusal tells whether the token or the request is
// at fault.
func CheckMayOpen(ctx context.Context, f Forge, branch string) error {
	_, err := f.Create(ctx, branch, Request{Title: "ralph-box checks its permissions", Base: branch})
	if _, forbidden := errors.AsType[*event.Ending](err); forbidden {
		return err
	}
	return nil
}
