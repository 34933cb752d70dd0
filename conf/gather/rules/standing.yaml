description: What holds for every bundle, whichever profiles were chosen.
command_line: command-line.txt
path: [/usr/local/sbin, /usr/sbin, /sbin]

# Whatever one of these matches is masked. \K drops the text before it from the match.
secrets:
  # Private keys: whole, without their end, and what a size limit left of one.
  - '-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----[\s\S]{0,16000}?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----'
  - '-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\K(?:\s|\\n)*+[A-Za-z0-9+/=\\]{16,}+(?:\s++[A-Za-z0-9+/=]{16,}+$){0,300}'
  - '(?<!\S)(?=[A-Za-z0-9+/]{60,76}+={0,2}$)(?=\S*[A-Z])(?=\S*[g-z])(?!(?:[^/\s]*+/){6}|/[a-z]{3,}/)\S+'
  - '^[A-Za-z0-9+/=]++(?=\r?\n-----END [A-Z0-9 ]*PRIVATE KEY)'
  # Values that their names give away: NAME=value, "name": "value", --name value.
  - >-
    (?xi) (?: passw(?:or)?d | passphrase | [_.-]pass | [_.-]pwd | secret | credentials?
            | (?<!bos_|eos_|pad_|unk_|per_|per[ ]|next_|first_|first[ ]) token
            | (?:api|access|secret|private|account|license|encryption|signing|client|auth|master)
              [_ -]?key (?:[_-](?:id|data|base))? )
    (?:\\?["'])? [ \t]*+ (?:=>|[:=](?!:)) [ \t]*+
    (?: " \K (?:[^"\\\r\n]++|\\.)++ | \\" \K (?:[^\\\r\n]++|\\\\\\"|\\(?!"))++
      | ' \K [^'\r\n]++ | \K (?![{\["']|\\")\S++ )
  - '(?i)(?<!\S)--?[a-z-]{0,30}(?:password|passwd|passphrase|secret|token|api-?key|access-key)[ \t]++(?!-)\K(?:"[^"\r\n]*+"|''[^''\r\n]*+''|\S++)'
  - '(?:\bsshpass +-p *|\bcurl [^\r\n]{0,200}?(?:-u|--user) +[^\s:]++:|\bmachine \S+ login \S+ password )\K\S+'
  - '(?i)<(password|secret|token|SecretAccessKey|SessionToken)>\K[^<\r\n]+'
  - '(?i)(?:authorization|cookie)["'']?[ \t]*[:=][ \t]*["'']?\K[^\r\n"'']+'
  - '\b[Bb]earer[ \t]+\K[\w.~+/=-]{8,}'
  - '"auth"[ \t]*:[ \t]*"\K[^"\r\n]+'
  # URLs: passwords and signatures.
  - '://[^\s/:@]*+:\K[^\s/]+(?=@)'
  - '(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature|key)=\K[^\s&"'']+'
  # Tokens that their shapes give away: AWS, GitHub, GitLab, Hugging Face, Slack, Google, JWT...
  - '(?:AKIA|ASIA)[A-Z0-9]{16}'
  - '(?:gh[pousr]_|github_pat_|glpat-|hf_(?=[A-Za-z0-9]{20})|xox[abprs]-|AIza|ya29\.|pypi-Ag|npm_(?=[A-Za-z0-9]{30})|\bsk-)[\w.-]{16,}'
  - 'eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]*+'
  - '\$(?:[156y]|2[aby])\$[\w./$=]{20,}'

# These stay behind without -m. One that ends with a slash is a folder.
model_files: ['*.neff', '*.ntff', '*.hlo', '*.hlo.*', '*.hlo_module', '*.mlir', '*.onnx', '*.pt',
  '*.pth', '*.ckpt', '*.ckpt.*', '*.ckpt-*', '*.safetensors', '*.gguf', '*.h5', '*.npy', '*.npz',
  '*.pkl', '*.params', '*.weights', '*.tflite', '*.bin', '*-symbol.json', 'weights', 'weights.*',
  'core', 'core.[0-9]*', '*.core', 'weights/', 'variables/', 'checkpoints/',
  'hh.json', 'hh-*.json', 'wavegraph*.json', 'sch.json', 'sch_tmp.json', 'schedule_trace.json',
  'exp_and_others.json', 'pass*_scheduling.json', 'relay_graph_*', 'penguin.py', 'bir.json']

# A folder with one of these logs is the compiler's. Only they and compiler_files leave it.
compiler_logs: [log-neuron-cc.txt, graph_def.neuron-cc.log]
compiler_files: [command.txt, all_metrics.csv, hh-tr-operand-tensortensor.json]
