package control

import (
	"fmt"
	"os"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFullLogKeepsItsLatestLines(t *testing.T) {
	file, err := os.OpenFile(t.TempDir()+"/log", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	Must(t, err)
	defer file.Close()
	log := &cappedFile{file: file, limit: 32}
	for i := range 6 {
		fmt.Fprintf(log, "line %d\n", i)
	}
	data, err := os.ReadFile(file.Name())
	Must(t, err)
	Equal(t, "log", string(data), "line 3\nline 4\nline 5\n")
}
