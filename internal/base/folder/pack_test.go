package folder

import (
	"fmt"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestAPackedFolderKeepsAnyNameAndContent(t *testing.T) {
	odd := File{Name: "b \"1\"\n.md", Data: []byte("\x00\n\"a\" true 3\n"), Executable: true}
	before := Pack("dir", []File{odd, {Name: "a.md", Data: []byte("a")}, {Name: "gone.md"}})
	Equal(t, "the odd member", fmt.Sprint(before.Members()[1]), fmt.Sprint(File{"dir/" + odd.Name, odd.Data, true}))

	changed, removed := Pack("dir", []File{{Name: "a.md", Data: []byte("A")}, odd}).ChangesSince(before.Data)
	Equal(t, "changed", fmt.Sprint(changed), fmt.Sprint([]File{{Name: "dir/a.md", Data: []byte("A")}}))
	Equal(t, "removed", fmt.Sprint(removed), "[dir/gone.md]")
}

func TestOtherDataIsNotUnpacked(t *testing.T) {
	others := []string{"", "text", packMark + `"../a" false 0` + "\n", packMark + `"a" false 9` + "\nshort"}
	for _, data := range others {
		_, isPacked := Unpack([]byte(data))
		Equal(t, data, isPacked, false)
	}
}
