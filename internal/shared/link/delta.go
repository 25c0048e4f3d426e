package link

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// FileDelta is a file without the start that it shares with the version that was sent before. A long progress file
// therefore costs an iteration no more than a short one.
type FileDelta struct {
	folder.File
	Shared int // the number of bytes of the earlier version that come before Data
}

// MakeDeltas returns each file as a delta against the earlier file of the same name.
func MakeDeltas(earlier, files []folder.File) []FileDelta {
	known := dataByName(earlier)
	deltas := make([]FileDelta, len(files))
	for i, file := range files {
		old := known[file.Name]
		shared := 0
		for shared < min(len(old), len(file.Data)) && old[shared] == file.Data[shared] {
			shared++
		}
		file.Data = file.Data[shared:]
		deltas[i] = FileDelta{File: file, Shared: shared}
	}
	return deltas
}

// ApplyDeltas rebuilds files from their deltas and the same earlier files.
func ApplyDeltas(earlier []folder.File, deltas []FileDelta) []folder.File {
	known := dataByName(earlier)
	files := make([]folder.File, len(deltas))
	for i, delta := range deltas {
		files[i] = delta.File
		if delta.Shared > 0 {
			files[i].Data = slices.Concat(known[delta.Name][:delta.Shared], delta.Data)
		}
	}
	return files
}

func dataByName(files []folder.File) map[string][]byte {
	data := map[string][]byte{}
	for _, file := range files {
		data[file.Name] = file.Data
	}
	return data
}
