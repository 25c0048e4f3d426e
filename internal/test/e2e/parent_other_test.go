//go:build !linux

package e2e

import (
	"errors"
	"os"
)

func parentsStderr() (*os.File, error) { return nil, errors.ErrUnsupported }
