-- What release 0.1.0 stores for a `score --queue` of nine rows while no worker is alive.
INSERT INTO projects VALUES
	(1, 'Default', 1798903535.0182545);
INSERT INTO evaluations VALUES
	(1, 1, 'd.csv', 9, 'd4dfec223efbe009b26758904eef907e', 0, 1798903535.0213816);
INSERT INTO columns VALUES
	(1, 1, 'output', 'data', 'output', NULL, NULL, NULL),
	(2, 1, 'ground_truth', 'data', 'ground_truth', NULL, NULL, NULL),
	(3, 1, 'exact_match', 'evaluator', NULL, '{"use":"exact_match","map":{"output":"output","ground_truth":"ground_truth"}}', 'c721d65ca0db48cd295cfe654658a428', '["output","ground_truth"]');
INSERT INTO entries VALUES
	(1, 0, 0, false, 'a0'),
	(1, 1, 0, false, 'a1'),
	(1, 2, 0, false, 'a2'),
	(1, 3, 0, false, 'a3'),
	(1, 4, 0, false, 'a4'),
	(1, 5, 0, false, 'a5'),
	(1, 6, 0, false, 'a6'),
	(1, 7, 0, false, 'a7'),
	(1, 8, 0, false, 'a8'),
	(2, 0, 0, false, 'a99'),
	(2, 1, 0, false, 'a1'),
	(2, 2, 0, false, 'a2'),
	(2, 3, 0, false, 'a99'),
	(2, 4, 0, false, 'a4'),
	(2, 5, 0, false, 'a5'),
	(2, 6, 0, false, 'a99'),
	(2, 7, 0, false, 'a7'),
	(2, 8, 0, false, 'a8');
INSERT INTO procrastinate_jobs VALUES
	(1, 'run-1', 'evalign.score_chunk', 0, NULL, NULL, '{"stop": 4, "start": 0}', 'todo', NULL, 0, false, NULL),
	(2, 'run-1', 'evalign.score_chunk', 0, NULL, NULL, '{"stop": 8, "start": 4}', 'todo', NULL, 0, false, NULL),
	(3, 'run-1', 'evalign.score_chunk', 0, NULL, NULL, '{"stop": 9, "start": 8}', 'todo', NULL, 0, false, NULL);
INSERT INTO runs VALUES
	(1, 1, 'running', '{"cells":[[3,"unfinished"]],"rows":null}', '{"queue":{"concurrency":null,"models":{"default":"local","base_url":null,"api_key_env":null,"named":{}}},"force":false,"max_cost":null}', 9, 0, 0, 0, 0, 0, 0, NULL, NULL, 1798903535.0307834, 1798903535.0307834);
INSERT INTO queue_shares VALUES
	('2d3a2c86de1b45d9aa331b3b6dded589', 1, NULL, 0, 0, '{}', '{"calls":0,"cached_calls":0,"input_tokens":0,"output_tokens":0,"cost":0.0}', '[]');
INSERT INTO queued_runs VALUES
	(1, NULL, NULL);
