.PHONY: reasons
reasons: ## Regenerate docs/reasons.md from the catalogue
	go test ./internal/reason -run TestTheDocsPageIsCurrent -update
