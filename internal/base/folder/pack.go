package folder

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// packMark starts the data of a packed folder. No text file starts with a zero byte and a letter.
const packMark = "\x00folder\x00\x00"

// Pack returns one File that stands for the files in a folder, so that they can be compared, stored and merged as a
// whole. Their names must be relative to that folder. The same files always give the same data.
func Pack(name string, files []File) File {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	data := []byte(packMark)
	for _, file := range files {
		data = fmt.Appendf(data, "%q %t %d\n%s", file.Name, file.Executable, len(file.Data), file.Data)
	}
	return File{Name: name, Data: data}
}

// Unpack returns the files that Pack was given. isPacked is false for any other data.
func Unpack(data []byte) (files []File, isPacked bool) {
	rest, isPacked := bytes.CutPrefix(data, []byte(packMark))
	for isPacked && len(rest) > 0 {
		var file File
		var size int
		header, body, _ := bytes.Cut(rest, []byte("\n"))
		_, err := fmt.Sscanf(string(header), "%q %t %d", &file.Name, &file.Executable, &size)
		if err != nil || size < 0 || size > len(body) || !fs.ValidPath(file.Name) {
			return nil, false
		}
		file.Data = body[:size:size]
		rest = body[size:]
		files = append(files, file)
	}
	return files, isPacked
}

// Members returns the files that f stands for, with their whole names: those of a packed folder, or else f itself.
func (f File) Members() []File {
	files, isPacked := Unpack(f.Data)
	if !isPacked {
		return []File{f}
	}
	for i := range files {
		files[i].Name = path.Join(f.Name, files[i].Name)
	}
	return files
}

// ChangesSince compares f with the data of an earlier version. It returns the members that are new or differ, and the
// names of those that have gone. A file that is no packed folder is always returned.
func (f File) ChangesSince(before []byte) (changed []File, removed []string) {
	old, _ := Unpack(before)
	left := map[string]File{}
	for _, file := range old {
		left[path.Join(f.Name, file.Name)] = file
	}
	for _, file := range f.Members() {
		was, existed := left[file.Name]
		if !existed || !bytes.Equal(was.Data, file.Data) || was.Executable != file.Executable {
			changed = append(changed, file)
		}
		delete(left, file.Name)
	}
	return changed, slices.Sorted(maps.Keys(left))
}
