.PHONY: references reasons
references: reasons ## Regenerate docs/reference/ and docs/reasons.md from the code
	UPDATE_REFERENCES=1 go test -vet=off -count 1 -run ReferenceIsCurrent ./cmd/webhook ./internal/cli ./test/chart

reasons:
	UPDATE_REFERENCES=1 go test -vet=off -count 1 -run ReferenceIsCurrent ./internal/reason
