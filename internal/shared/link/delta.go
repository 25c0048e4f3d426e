package link

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// Update is a file without the start that it shares with the version that was sent before. A long progress file
// therefore costs an iteration no more than a short one.
type Update struct {
	folder.File
	Shared int // the number of bytes of the earlier version that come before Data
}

// Updates returns each file as a delta against the earlier file of the same name.
func Updates(earlier, files []folder.File) []Update {
	known := dataByName(earlier)
	deltas := make([]Update, len(files))
	for i, file := range files {
		old := known[file.Name]
		shared := 0
		for shared < min(len(old), len(file.Data)) && old[shared] == file.Data[shared] {
			shared++
		}
		file.Data = file.Data[shared:]
		deltas[i] = Update{File: file, Shared: shared}
	}
	return deltas
}

// Updated rebuilds files from their deltas and the same earlier files.
func Updated(earlier []folder.File, deltas []Update) []folder.File {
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
