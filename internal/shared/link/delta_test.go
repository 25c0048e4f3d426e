package link

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestDeltasGiveTheFilesBack(t *testing.T) {
	content := rapid.SliceOfN(rapid.ByteRange('a', 'b'), 0, 5)
	Property(t, func(t *rapid.T) {
		earlier := []folder.File{{Name: "kept", Data: content.Draw(t, "old")}, {Name: "gone", Data: []byte("a")}}
		files := []folder.File{{Name: "new", Data: []byte("a")}, {Name: "kept", Data: content.Draw(t, "new")}}
		for i, got := range ApplyDeltas(earlier, MakeDeltas(earlier, files)) {
			if got.Name != files[i].Name || !bytes.Equal(got.Data, files[i].Data) {
				t.Fatalf("got %v, want %v", got, files[i])
			}
		}
	})
}

func TestOnlyTheNewEndOfAFileIsSent(t *testing.T) {
	earlier := []folder.File{{Name: "log", Data: []byte("old\n")}}
	files := []folder.File{{Name: "log", Data: []byte("old\nnew\n")}}
	Equal(t, "what is sent", string(MakeDeltas(earlier, files)[0].Data), "new\n")
}
