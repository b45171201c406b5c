"""The review page: a person confirms or corrects the models' answers, and the decisions are kept."""
