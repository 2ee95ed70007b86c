package job

import "testing"

func TestParseID(t *testing.T) {
	for text, want := range map[string]string{
		"job_17_0002": "job_17_0002", "application_17_12345": "job_17_12345",
		"job_17_2": "", "job_17_0002x": "", "job_17_0002/..": "", "task_17_0002": "", "job_17_99999999999": "", "": "",
	} {
		if id, ok := ParseID(text); ok != (want != "") || ok && id.String() != want {
			t.Errorf("%q gave %v, %v", text, id, ok)
		}
	}
}
