package testreport

import (
	"encoding/json"
	"fmt"
	"strings"
)

// An rspecReport is what RSpec's JSON formatter writes.
type rspecReport struct {
	Messages []string
	Examples []struct {
		Description string
		Full        string `json:"full_description"`
		Status      string
		File        string `json:"file_path"`
		Exception   struct{ Class, Message string }
	}
	Summary struct {
		OutsideErrors int `json:"errors_outside_of_examples_count"`
	}
}

func readRSpec(document []byte, s scope) error {
	var report rspecReport
	if err := json.Unmarshal(document, &report); err != nil {
		return fmt.Errorf("read RSpec's report: %w", err)
	}
	r := run{scope: s}
	for _, example := range report.Examples {
		group := strings.TrimSpace(strings.TrimSuffix(example.Full, example.Description))
		name := joinNonEmpty(group, " > ", example.Description)
		e := r.add(r.recordFile(example.File), name, statusOf(example.Status))
		for line := range strings.SplitSeq(example.Exception.Class+": "+example.Exception.Message, "\n") {
			e.detail.add(line)
		}
	}
	if report.Summary.OutsideErrors > 0 {
		r.partial = true
		e := r.addUncountedFailure("", loadFailure)
		for line := range strings.SplitSeq(strings.Join(report.Messages, "\n"), "\n") {
			e.detail.add(line)
		}
	}
	r.finish("rspec", r.seen)
	return nil
}
