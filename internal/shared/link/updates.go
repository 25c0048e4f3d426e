package link

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// An Update is a file, less the start that it shares with the version sent before. So a long
// progress file costs an iteration no more than a short one.
type Update struct {
	folder.File
	Shared int // how many bytes come before Data
}

// Updates returns files as updates of the earlier ones.
func Updates(earlier, files []folder.File) []Update {
	known := dataByName(earlier)
	updates := make([]Update, len(files))
	for i, file := range files {
		old, shared := known[file.Name], 0
		for shared < min(len(old), len(file.Data)) && old[shared] == file.Data[shared] {
			shared++
		}
		file.Data = file.Data[shared:]
		updates[i] = Update{File: file, Shared: shared}
	}
	return updates
}

// Updated returns the files of which Updates has made the updates.
func Updated(earlier []folder.File, updates []Update) []folder.File {
	known := dataByName(earlier)
	files := make([]folder.File, len(updates))
	for i, update := range updates {
		files[i] = update.File
		if update.Shared > 0 {
			files[i].Data = slices.Concat(known[update.Name][:update.Shared], update.Data)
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
