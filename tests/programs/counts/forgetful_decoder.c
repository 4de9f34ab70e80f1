// The program runs phaddw 77 times. The library, preloaded, makes Zydis forget that instruction.
//
// driver: test_undecodable.py
#ifdef LIBRARY
#define _GNU_SOURCE
#include <Zydis/Zydis.h>
#include <dlfcn.h>

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder* decoder, ZydisDecoderContext* context,
                                         const void* buffer, ZyanUSize length,
                                         ZydisDecodedInstruction* instruction) {
  const __typeof__(&ZydisDecoderDecodeInstruction) decode = dlsym(RTLD_NEXT, __func__);
  const ZyanStatus status = decode(decoder, context, buffer, length, instruction);
  return instruction->mnemonic == ZYDIS_MNEMONIC_PHADDW ? ZYDIS_STATUS_DECODING_ERROR : status;
}
#else
int main(void) {
  for (int i = 0; i < 77; i++) __asm__ volatile("phaddw %%xmm1, %%xmm1" ::: "xmm1");
}
#endif
