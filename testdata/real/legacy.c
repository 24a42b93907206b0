// A library whose api() makes OpenSSL's legacy provider fail, and gives the reason that reaches its own error queue.
// A provider that is linked to another libcrypto puts it in that one's queue, and the result is 0.
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

int api(void) {
    unsigned char key[16] = {0}, out[16];
    int length;
    if (!OSSL_PROVIDER_load(NULL, "legacy")) return -1;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    if (!EVP_DecryptInit(context, EVP_CIPHER_fetch(NULL, "BF-ECB", NULL), key, NULL)) return -2;
    // Three bytes are no whole block.
    EVP_DecryptUpdate(context, out, &length, key, 3);
    if (EVP_DecryptFinal(context, out, &length)) return -3;
    return ERR_GET_REASON(ERR_get_error());
}
