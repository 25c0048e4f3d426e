package testreport

import (
	"cmp"
	"strings"
)

// A trxRun is the report of Visual Studio's test platform, which `dotnet test` writes.
type trxRun struct {
	Results []struct {
		Name    string `xml:"testName,attr"`
		ID      string `xml:"testId,attr"`
		Outcome string `xml:"outcome,attr"`
		Message string `xml:"Output>ErrorInfo>Message"`
		Trace   string `xml:"Output>ErrorInfo>StackTrace"`
	} `xml:"Results>UnitTestResult"`
	Definitions []struct {
		ID     string `xml:"id,attr"`
		Method struct {
			Class string `xml:"className,attr"`
		} `xml:"TestMethod"`
	} `xml:"TestDefinitions>UnitTest"`
}

func (r *run) addTRX(report trxRun) {
	classes := map[string]string{}
	for _, definition := range report.Definitions {
		classes[definition.ID] = definition.Method.Class
	}
	for _, result := range report.Results {
		status := Failed
		switch result.Outcome {
		case "Passed":
			status = Passed
		case "NotExecuted", "Inconclusive":
			status = Skipped
		}
		// xUnit puts the class in front of a test's name, and the other frameworks do not.
		class := classes[result.ID]
		name := joinNonEmpty(class, " > ", strings.TrimPrefix(result.Name, class+"."))
		e := r.add("", cmp.Or(name, "unnamed test"), status)
		for line := range strings.SplitSeq(result.Message+"\n"+result.Trace, "\n") {
			e.detail.add(line)
		}
	}
}
