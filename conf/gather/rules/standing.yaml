description: What holds for every bundle, whichever profiles were chosen.
command_line: command-line.txt
path: [/usr/local/sbin, /usr/sbin, /sbin]

# Whatever one of these matches is masked. \K drops the text before it from the match.
# A repeat that can fail is bounded or has one place to start, which keeps matching linear.
secrets:
  # Private keys: whole, without their end, and what a size limit left of one.
  - '-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----[\s\S]{0,16000}?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----'
  - '-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\K(?:\s|\\n)*+[A-Za-z0-9+/=\\]{16,}+(?:\s++[A-Za-z0-9+/=]{16,}+$){0,300}'
  - '(?<!\S)(?=[A-Za-z0-9+/]{60,76}+={0,2}$)(?=\S*[A-Z])(?=\S*[g-z])(?!(?:[^/\s]*+/){6}|/[a-z]{3,}/)\S+'
  - '^[A-Za-z0-9+/=]++(?=\r?\n-----END [A-Z0-9 ]*PRIVATE KEY)'
  # The same, encoded once more in base64, as in a kubeconfig.
  - 'LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,20}?(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[A-Za-z0-9+/=]*+'
  # Values that their names give away.
  - |-
    (?xi)
    # Only for speed: most places fail here at once.
    (?= [_. -]?+ (?:pass|pw|psk|secret|cred|token|key|auth) | - | config )
    (?<flag> (?<![\w-]) --?(?=[a-z]) [\w.-]{0,40}? | \b(?:configure|config)[ ]set[ ] [\w.-]{0,60}? )?
    # The name. A model's tokens and a compiler's passes are not secrets.
    (?: (?: (?<phrase> passw(?:or)?ds? | passphrase | secrets?(?!\w) ) | secret | credentials?
          | (?<= api|access|secret|private|account|license|encryption|signing|client|auth|master
               | shared|storage|subscription ) [_ -]?keys?
          | (?<= wandb|openai|anthropic|azure|stripe|app|deploy|hmac|jwt ) [_-]?key
          | (?<= hf|hub|api|auth|access|refresh|session|bearer|bot|gitlab ) [_-]?token
          | (?-i: _KEY (?<!CACHE_KEY|SORT_KEY|PUBLIC_KEY|PARTITION_KEY|HASH_KEY|META_KEY) )
          | (?<= ssh|db|pg|sql|admin|root|user|smtp|ftp|store|key ) [_-]? (?:pass|pwd?)
          | (?<![a-z]) psk
        ) (?&suffix)
      | token (?<! bos_token|eos_token|pad_token|unk_token|sep_token|cls_token|mask_token
                 | next_token|first[_ -]token|\bper[_ -]token|_per_token )
        (?: (?<=(?-i:TOKEN)) (?&suffix)
          | (?: _?\d{1,3} | [_.-](?:read|write|r[ow]|prod|dev|test|staging|value|old|new) ){0,2} )
        (?! (?&number) )
      | [_.-] (?: pwd? | pass (?<!ward.pass) ) \d{0,3}
      | (?: (?<![a-z]) pass (?=\d{0,3}=) | (?<=^|^[ ]|[ ]{2}|\t) (?-i:pass) | (?<=") pass (?=") )
        \d{0,3} (?! (?&number) )
      | \b pwd (?! ["']?[ ]?[:=][ ]?["']?[/~] )
      | (?<!\w) _auth )
    # What lies between: NAME=, "name":, ["NAME"] =, a name and value pair, <name>, --name.
    (?: (?&colour) (?:\\?["'] \]?)? (?&colour)
        (?: ,? \s{1,80}+ (?:\\?["'])? value (?:\\?["'])? | , (?:\\?")? value (?:\\?")?
          | :[ ](?:str|bytes) (?=[ ]=) )?
        [ \t]*+ (?:=>|:=|[:=](?!:)) (?&colour) (?<blank>[ \t]++)? (?&colour)
      | > (?= [^<\s][^<\r\n]{0,2000}+</ | <!\[CDATA ) (?<element>)
      | (?(flag) (?: [ \t]++ | ["'],[ ]? (?=["']) ) (?!["']?-) | (*F) ) )
    # The value. A mapping is left to the names within it.
    (?(element) (?:<!\[CDATA\[)? \K [^<\r\n]++
    | (?: [bru]?" \K (?:[^"\\\r\n]++|\\.)++ | \\" \K (?:[^\\\r\n]++|\\\\\\"|\\(?!"))++
        | [bru]?' \K [^'\r\n]++
        | \K \[ (?=\s{0,80}+["']) [^\]]{1,2000}+ \]
        | \K (?! ["'] | \\" | [{\[] (?:[\s}\]]|$) | \{\\?["'] | [|>][\d+-]{0,2}$ )
          (?: \{ [^}\r\n]{1,200}+ \} \S*+ | \[ [^\]\r\n]{1,200}+ \] \S*+ | \S++ )
          (?(phrase) (?(blank) (?: [ \t]++ (?![\w.-]++[:=]|[\#-]) \S++ ){0,30}+ ) ) ) )
    (?(DEFINE)
      (?<colour> (?: (?:\e|[\\\#]033|\\x1b|\\u001b) \[ [\d;]{0,20}+ [mK] ){0,4}+ )
      (?<number> ["']? [ ]?[:= ][ ]? \[? \d{1,5}+ (?:\.\d{1,20}+)? (?:m?s)? (?:[\s,\]})]|$) )
      (?<suffix> \d{0,4}+
        (?: [_-] (?! (?: file|path|dir|name|type|len|length|size|count|limit|budget|ids|stdin
                       | timeout|ttl|expiry|enabled|required|policy|latency|per|generation
                       | buckets ) (?![a-z]) )
            [a-z\d]{1,20}+ ){0,4}+ ) )
  # A value on the lines below its name, in YAML.
  - |-
    (?xi) ^ ([ ]*+) (?:-[ ])? [\w.-]{0,60}?
    (?: passw(?:or)?d | passphrase | secret | credentials? | token | (?:api|access|secret|private)[_-]?key )
    : [ ]*+ (?: [|>][\d+-]{0,2} [ ]*+ \r?\n | \r?\n (?! [ -]*+ [\w."'/-]++ :(?:\s|$) ) )
    \1 [ ]++ \K .++ (?: (?:\r?\n){1,3}+ \1 [ ] .++ ){0,300}+
  # Files with a form of their own: properties, .netrc, Redis, LDAP, .pgpass, Ceph, AWS's CSV.
  - '^[ \t]*+[a-z_.]{0,60}?pass(?:word|phrase)=(?!["''])\K\S++(?:[ \t]++(?![\w.-]++[:=]|[#-])\S++){1,30}+'
  - '(?:^[ \t]*+(?:machine \S++ ++)?password(?=[ \t]++(?:"|\S++[ \t]*+(?:$|login |account )))|\b(?:machine|login)[ \t]++\S{1,255}+[ \t]++password)[ \t]++(?![:=])\K(?:"[^"\r\n]*+"|\S++)'
  - '^[ \t]*+(?:requirepass|masterauth|bindpw|rootpw)[ \t]++\K.+'
  - '^(?:[A-Za-z/*][\w./-]*+|\d++(?:\.\d++){3})(?<!\.py|\.cc|\.c|\.h|\.cpp|\.go|\.log|\.txt):(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]*+|\*):(?:[A-Za-z_][\w.@-]*+|\*):\K\S+$'
  - '\bkey[ \t]*+[:=][ \t]*+\KAQ[A-Za-z0-9+/]++=='
  - '(?:AKIA|ASIA)[A-Z0-9]{16}["'']?[,:\t ]{1,8}+["'']?\K[A-Za-z0-9+/]{30,}'
  - '^[\w+=.@-]++,\K[^\s,]++(?=,(?:AKIA[A-Z0-9]{16}|https://[\w-]++\.signin\.aws))'
  # Commands that take a password by a letter or by its place.
  - |-
    (?x) \b (?: sshpass [ ]++ -p [ ]*+ | wandb [ ] login [ ] (?:--relogin[ ])?+ (?!-)
              | curl (?=[ ]) .{0,200}? [ ] (?:-[uU][ ]*+|--(?:proxy-)?user[ =]) [^\s:]{1,200}+ :
              | (?:mysql|mariadb)[a-z-]{0,10}+ (?=[ ]) .{0,200}? [ ]-p
              | (?:(?:docker|podman|skopeo|az|oc|registry)[ ]login|mongo(?:sh|dump)?) (?=[ ])
                .{0,200}? [ ]-p[ =]?
              | redis-cli (?=[ ]) .{0,200}? [ ]-a[ ] | ipmitool (?=[ ]) .{0,200}? [ ]-P[ ]?
              | echo [ ] ["']? [\w.-]{1,40}+ : (?= [^|\r\n]{1,200}+ \| [ ]? (?:sudo[ ])? chpasswd ) )
    \K (?: "[^"\r\n]*+" | '[^'\r\n]*+' | \S++ )
  # Headers. A quote ends one only if a quote began it.
  - |-
    (?xi) (?: authorization | cookie ) (?:\\?["'])? [ \t]*+ [:=] [ \t]*+
    (?: \\?" \K (?:[^"\\\r\n]++|\\.)++ | ' \K [^'\r\n]++
      | \K (?: =\\?"[^"\r\n]*+" | ='[^'\r\n;= ]++' | [^\r\n"'=]++ | = )++ )
  - '\b[Bb]earer[ \t]+\K[\w.~+/=-]{8,}'
  - '"auth"[ \t]*:[ \t]*"\K[^"\r\n]+'
  # URLs: passwords and signatures.
  - '://[^\s/:@]*+:\K[^\s/]+(?=@)'
  - '://[\w.-]*+:\K(?!\d++/)[^\s@]{1,200}+(?=@)'
  - '\bhttps?://\K[\w.~%+=-]{16,}+(?=(?::(?:x-oauth-basic)?)?@)'
  - '(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|webhook\.office\.com)/\K[\w/@-]+'
  - '(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature|key)=\K[^\s&"'']+'
  # Tokens that their shapes give away: AWS, GitHub, GitLab, Hugging Face, Slack, Google, JWT...
  - '(?:AKIA|ASIA)[A-Z0-9]{16}'
  - '(?:gh[pousr]_|github_pat_|glpat-|hf_(?=[A-Za-z0-9]{20})|xox[abprs]-|AIza|ya29\.|pypi-Ag|npm_(?=[A-Za-z0-9]{30})|\bsk-|[sr]k_(?:live|test)_|whsec_|xapp-\d)[\w.-]{16,}'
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
