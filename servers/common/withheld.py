"""Files that exist to hold secrets. No tool shows what is in them, whether in a repository or attached to a ticket."""

import re

_SECRET_FILE = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[._-][^/]*|rc)? | [^/]+\.env(?:\.(?:local|bak|old|prod|production|staging))? | \.dev\.vars | \.flaskenv
        | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?(?:\.(?:bak|old))? | ssh_host_\w+_key
        | [^/]*\.(?:pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx|gpg|ovpn|kubeconfig)(?:\.(?:bak|old|orig))?
        | [^/]*\.(?:tfvars(?:\.json)?|tfstate(?:\.backup)?)
        | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|boto|vault-token|my\.cnf)
        | kubeconfig | \.kube/config | \.docker/config\.json | \.(?:ssh|aws|gnupg|secrets|env)/.*
        | (?:[^/]*[._-])?(?:secrets?|credentials)(?:[._-][^/]*)?
          \.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt|csv|enc)
        | \.?(?:secrets?|credentials) | secrets/[^/.]+ | service[_-]?account[^/]*\.json
    )\Z""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_withheld(path: str) -> bool:
    return _SECRET_FILE.search(path) is not None
