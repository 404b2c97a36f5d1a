package application

import "testing"

func TestAPaddedValueDoesNotUncoverALongerOne(t *testing.T) {
	hidden := hiding([]layer{{text: "password                "}, {text: "password-and-the-rest"}})
	if got := hidden.Replace("got password-and-the-rest"); got != "got [hidden]" {
		t.Error(got)
	}
}
