package forge

import (
	"errors"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// pageSize is the most that either forge puts on a page.
const pageSize = 100

var errTooLong = problem.Failure("a list on the forge has more than %d pages, so it cannot be read whole", maxPages).
	WithFix("take the label off some issues, or close the issue or request that has grown so long")

// allPages calls next until it says that there are no more pages. With errTooLong it returns what it has read.
func allPages[T any](next func() (page []T, hasMore bool, err error)) ([]T, error) {
	var all []T
	for range maxPages {
		page, hasMore, err := next()
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if !hasMore {
			return all, nil
		}
	}
	return all, errTooLong
}

// allowShort drops errTooLong, for a list whose first pages are enough.
func allowShort(err error) error {
	if errors.Is(err, errTooLong) {
		return nil
	}
	return err
}
