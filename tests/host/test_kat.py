import hashlib
import re

import pytest
from kyber_py.drbg.aes256_ctr_drbg import AES256_CTR_DRBG

# The `nistkat-sha256` of PQClean's META.yml: a digest of case 0.
PQCLEAN = {
    "ML-KEM-768": "5352539586b6c3df58be6158a6250aeff402bd73060b0a3de68850ac074c17c3",
    "ML-DSA-44": "9a196e7fb32fbc93757dc2d8dc1924460eab66303c0c08aeb8b798fb8d8f8cf3",
}


def cases(trellium, name, count):
    title, *texts, end = trellium("kat", name.lower(), "--count", count).out.split("\n\n")
    assert (title, len(texts), end) == (f"# {name}", count, "")
    return texts


def fields(text):
    pairs = re.findall(r"(\w+) = (\w+)", text)
    return {
        name: int(value) if name in ("count", "mlen", "smlen") else bytes.fromhex(value)
        for name, value in pairs
    }


@pytest.mark.parametrize("name", PQCLEAN)
def test_the_first_case_has_pqclean_s_digest(trellium, name):
    (text,) = cases(trellium, name, 1)
    assert hashlib.sha256(f"{text}\n".encode()).hexdigest() == PQCLEAN[name]


def test_ml_kem(trellium, kem, oracle):
    requests = AES256_CTR_DRBG(bytes(range(48)))
    for count, text in enumerate(cases(trellium, kem.name, 2)):
        random = AES256_CTR_DRBG(seed := requests.random_bytes(48))
        pk, sk = oracle.key_derive(random.random_bytes(64))
        ss, ct = oracle._encaps_internal(pk, random.random_bytes(32))
        assert fields(text) == {"count": count, "seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss}


def test_ml_dsa(trellium, dsa, dilithium):
    requests = AES256_CTR_DRBG(bytes(range(48)))
    for count, text in enumerate(cases(trellium, dsa.name, 2)):
        random = AES256_CTR_DRBG(seed := requests.random_bytes(48))
        msg = requests.random_bytes(33 * (count + 1))
        pk, sk = dilithium.key_derive(random.random_bytes(32))
        sm = dilithium._sign_internal(sk, bytes(2) + msg, random.random_bytes(32)) + msg
        wanted = {"mlen": len(msg), "msg": msg, "pk": pk, "sk": sk, "smlen": len(sm), "sm": sm}
        assert fields(text) == {"count": count, "seed": seed} | wanted


def test_bad_usage(refused):
    refused("kat", "SHA3-256", cause="SHA3-256 is a hash")
    refused("kat", "ML-DSA-44", "--count", 1001, cause="from 1 to 1,000")
